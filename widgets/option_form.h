#pragma once

#include "core/base/options.h"

#include <QWidget>

class QFormLayout;

namespace understudy {

/// A form with one editor for each OptionSpec. It checks nothing: Options does that.
class OptionForm : public QWidget {
    Q_OBJECT

public:
    explicit OptionForm(QWidget* parent = nullptr);

    /// `columns` are offered to options of type Columns. It does not emit edited().
    void setOptions(const std::vector<OptionSpec>& specs, const OptionValues& values,
                    const QStringList& columns = {}, const std::vector<Preset>& presets = {});
    /// Those that differ from their defaults.
    const OptionValues& values() const { return m_values; }

signals:
    void edited();

private:
    void addPresets(const std::vector<OptionSpec>& specs, const QStringList& columns,
                    const std::vector<Preset>& presets);
    QWidget* makeEditor(const OptionSpec& spec, const QString& value, const QStringList& columns);
    QWidget* makeColumnList(const OptionSpec& spec, const QString& value,
                            const QStringList& columns);
    QWidget* makePathEditor(const OptionSpec& spec, const QString& value);
    void store(const OptionSpec& spec, const QString& value);

    QFormLayout* m_form;
    OptionValues m_values;
};

} // namespace understudy
