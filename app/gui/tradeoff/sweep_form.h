#pragma once

#include "core/workflow/sweep.h"
#include "widgets/parts.h"

#include <QList>

class QCheckBox;
class QComboBox;
class QLineEdit;
class QSpinBox;

namespace understudy {

class Session;

/// A sweep as the form describes it, in values that the background can own.
struct SweepOrder {
    Source source;
    SweepRequest request;
    std::optional<Run> earlier; ///< Rehearse on records drawn from this run.
    QString practiceSet;        ///< Or rehearse on this set.

    bool isRehearsal() const { return earlier || !practiceSet.isEmpty(); }
    std::shared_ptr<Sweep> plan(const Progress& progress) const;
};

/// The choices of a sweep. The schema, δ and the unit of privacy come from the session's request.
class SweepForm : public Card {
    Q_OBJECT

public:
    explicit SweepForm(Session& session);

    /// Offers what fits the open data, and keeps the choices that still do.
    void refresh();
    /// Until this or an edit, the values of ε follow what the cap leaves.
    void keepEpsilons() { m_keepsEpsilons = true; }
    /// Throws BadInput when a field cannot be read.
    SweepOrder order() const;

signals:
    void edited();

private:
    void offerData();
    void offerMethods();
    void offerOptions();
    QStringList chosenMethods() const;

    Session& m_session;
    bool m_keepsEpsilons = false;
    QComboBox* m_data;
    QLineEdit* m_epsilons;
    QVBoxLayout* m_methodList;
    QList<QCheckBox*> m_methods;
    QComboBox* m_option;
    QLineEdit* m_values;
    QSpinBox* m_repeats;
    QComboBox* m_label;
};

} // namespace understudy
