#pragma once

#include "core/workflow/run/request.h"

#include <QComboBox>

namespace understudy {

/// Chooses whom a guarantee is about: the people of a column, or rows. It starts without an answer.
class UnitBox : public QComboBox {
    Q_OBJECT

public:
    UnitBox();

    void offerColumns(const QStringList& columns);
    void showUnit(const Request& request);
    bool isAnswered() const { return currentIndex() >= 0; }
    /// A column that is new as the person column gets an open limit on each person's rows.
    void applyTo(Request& request) const;
};

} // namespace understudy
