#include "app/gui/shell/unit_box.h"

namespace understudy {

UnitBox::UnitBox() {
    setPlaceholderText(tr("not answered yet"));
    setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    setMinimumContentsLength(22);
}

void UnitBox::offerColumns(const QStringList& columns) {
    clear();
    addItem(tr("none: rows are the unit"), QString());
    for (const QString& column : columns)
        addItem(column.simplified(), column);
    setCurrentIndex(-1);
}

void UnitBox::showUnit(const Request& request) {
    setCurrentIndex(request.unit.isPerson() ? findData(request.unit.personColumn)
                    : request.rowsAreUnit   ? 0
                                            : -1);
}

void UnitBox::applyTo(Request& request) const {
    const QString person = currentData().toString();
    request.rowsAreUnit = currentIndex() == 0;
    if (person != request.unit.personColumn)
        request.unit = person.isEmpty() ? Unit() : Unit{person, Unit::openLimit};
    if (person.isEmpty() || person == request.order)
        request.order.clear();
}

} // namespace understudy
