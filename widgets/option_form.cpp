#include "widgets/option_form.h"

#include "core/base/phrase.h"
#include "widgets/parts.h"

#include <QCheckBox>
#include <QComboBox>
#include <QFileDialog>
#include <QFormLayout>
#include <QHBoxLayout>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QMenu>
#include <QPushButton>

namespace understudy {

OptionForm::OptionForm(QWidget* parent) : QWidget(parent), m_form(new QFormLayout(this)) {
    m_form->setContentsMargins({});
    m_form->setVerticalSpacing(3);
}

void OptionForm::setOptions(const std::vector<OptionSpec>& specs, const OptionValues& values,
                            const QStringList& columns, const std::vector<Preset>& presets) {
    while (m_form->rowCount() > 0)
        m_form->removeRow(0);
    m_values.clear();
    for (const OptionSpec& spec : specs) {
        const auto given = values.find(spec.name);
        const QString value = given == values.end() ? spec.defaultValue : given->second;
        if (value != spec.defaultValue)
            m_values[spec.name] = value;
        QWidget* editor = makeEditor(spec, value, columns);
        editor->setObjectName(spec.name);
        editor->setAccessibleName(spec.title);
        editor->setAccessibleDescription(spec.help);
        QLabel* title = plainLabel(spec.title);
        title->setWordWrap(false);
        title->setMinimumWidth(0);
        QLabel* help = hintLabel(spec.help);
        help->setContentsMargins(0, 0, 0, 6);
        m_form->addRow(title, editor);
        m_form->addRow(help);
    }
    if (!presets.empty())
        addPresets(specs, columns, presets);
}

void OptionForm::addPresets(const std::vector<OptionSpec>& specs, const QStringList& columns,
                            const std::vector<Preset>& presets) {
    auto* box = new QComboBox;
    box->setObjectName("preset");
    box->setAccessibleName(tr("Preset"));
    box->addItem(tr("None"));
    for (const Preset& preset : presets)
        box->addItem(preset.name);
    QLabel* help = hintLabel();
    help->setContentsMargins(0, 0, 0, 6);
    m_form->insertRow(0, new QLabel(tr("Preset")), box);
    m_form->insertRow(1, help);

    const auto holds = [this, specs](const OptionValues::value_type& option) {
        const auto given = m_values.find(option.first);
        return given != m_values.end()
                   ? given->second == option.second
                   : std::ranges::any_of(specs, [&](const OptionSpec& spec) {
                         return spec.name == option.first && spec.defaultValue == option.second;
                     });
    };
    const auto showMatch = [box, help, presets, holds] {
        const auto match = std::ranges::find_if(presets, [&](const Preset& preset) {
            return std::ranges::all_of(preset.values, holds);
        });
        const bool found = match != presets.end();
        box->setCurrentIndex(found ? static_cast<int>(match - presets.begin()) + 1 : 0);
        help->setText(found ? match->help : tr("Sets several of the options below at once."));
    };
    showMatch();
    connect(this, &OptionForm::edited, box, showMatch);
    const auto choose = [this, specs, columns, presets](int index) {
        OptionValues values = m_values;
        for (const Preset& preset : presets)
            std::erase_if(values,
                          [&](const auto& one) { return preset.values.contains(one.first); });
        if (index > 0)
            values.insert(presets[index - 1].values.begin(), presets[index - 1].values.end());
        setOptions(specs, values, columns, presets);
        findChild<QComboBox*>("preset")->setFocus();
        emit edited();
    };
    // Choosing replaces the box, so it waits until the box has sent its signal.
    connect(box, &QComboBox::activated, this, [this, choose](int index) {
        QMetaObject::invokeMethod(
            this, [choose, index] { choose(index); }, Qt::QueuedConnection);
    });
}

QWidget* OptionForm::makeEditor(const OptionSpec& spec, const QString& value,
                                const QStringList& columns) {
    const auto keep = [this, spec](const QString& text) { store(spec, text); };
    if (spec.type == OptionSpec::Type::Columns)
        return makeColumnList(spec, value, columns);
    if (spec.type == OptionSpec::Type::Path)
        return makePathEditor(spec, value);
    if (spec.type == OptionSpec::Type::Flag) {
        auto* box = new QCheckBox;
        box->setChecked(value == "true");
        connect(box, &QCheckBox::toggled, this, [keep](bool on) { keep(on ? "true" : "false"); });
        return box;
    }
    if (spec.type == OptionSpec::Type::Choice) {
        auto* box = new QComboBox;
        box->addItems(spec.choices);
        box->setCurrentText(value);
        connect(box, &QComboBox::currentTextChanged, this, keep);
        return box;
    }
    auto* edit = new QLineEdit(value == spec.defaultValue ? QString() : value);
    edit->setPlaceholderText(
        tr("%1  (%2 to %3)").arg(spec.defaultValue, readable(spec.min), readable(spec.max)));
    connect(edit, &QLineEdit::textChanged, this, [keep, spec](const QString& text) {
        keep(text.trimmed().isEmpty() ? spec.defaultValue : text.trimmed());
    });
    return edit;
}

QWidget* OptionForm::makeColumnList(const OptionSpec& spec, const QString& value,
                                    const QStringList& columns) {
    auto* list = new QListWidget;
    const QStringList chosen = splitNames(value);
    for (const QString& column : columns)
        (new QListWidgetItem(column, list))
            ->setCheckState(chosen.contains(column) ? Qt::Checked : Qt::Unchecked);
    list->setFixedHeight(fontMetrics().height() * 7);
    connect(list, &QListWidget::itemChanged, this, [this, spec, list] {
        QStringList names;
        for (int row = 0; row < list->count(); ++row) {
            if (list->item(row)->checkState() == Qt::Checked)
                names << list->item(row)->text();
        }
        store(spec, joinNames(names));
    });
    return list;
}

QWidget* OptionForm::makePathEditor(const OptionSpec& spec, const QString& value) {
    auto* edit = new QLineEdit(value);
    edit->setPlaceholderText(tr("None"));
    edit->setAccessibleName(spec.title);
    // Not on each key, since a path is read as soon as it is given.
    const auto keep = [this, spec, edit] { store(spec, edit->text().trimmed()); };
    connect(edit, &QLineEdit::editingFinished, this, keep);
    const auto take = [edit, keep](const QString& path) {
        if (path.isEmpty())
            return;
        edit->setText(path);
        keep();
    };
    auto* button = new QPushButton(tr("Choose  "));
    button->setAutoDefault(false);
    auto* menu = new QMenu(button);
    menu->addAction(tr("A &file…"), this,
                    [this, spec, take] { take(QFileDialog::getOpenFileName(this, spec.title)); });
    menu->addAction(tr("A f&older…"), this, [this, spec, take] {
        take(QFileDialog::getExistingDirectory(this, spec.title));
    });
    button->setMenu(menu);
    auto* row = new QWidget;
    row->setFocusProxy(edit);
    auto* layout = new QHBoxLayout(row);
    layout->setContentsMargins({});
    layout->addWidget(edit, 1);
    layout->addWidget(button);
    return row;
}

void OptionForm::store(const OptionSpec& spec, const QString& value) {
    if (value == spec.defaultValue)
        m_values.erase(spec.name);
    else
        m_values[spec.name] = value;
    emit edited();
}

} // namespace understudy
