#pragma once

#include "core/workflow/sources/practice_linked.h"
#include "tests/app/gui/window_driver.h"
#include "widgets/table_diagram.h"

#include <QLabel>

namespace understudy::testing {

/// A window beside a private folder with the practice set's tables, as files.
class LinkedDriver : public WindowDriver {
public:
    /// `moreVisits` are lines to add to that table.
    explicit LinkedDriver(const QByteArray& moreVisits = {}) : folder(scratch.path("hospital")) {
        writeTables("hospital", 0, moreVisits);
    }

    /// Another `variant` has other people.
    void writeTables(const QString& place, unsigned variant,
                     const QByteArray& moreVisits = {}) const {
        QStringList names{"patients", "visits", "prescriptions", "clinics"};
        for (const Dataset& table : makePracticeTables(6000, variant)) {
            const QString name = names.takeFirst();
            scratch.write(place + '/' + name + ".csv",
                          csvOf(table) + (name == "visits" ? moreVisits : QByteArray()));
        }
        // Numbers under the names show that the first line is no record.
        scratch.write(place + "/clinics.csv", "clinic,beds\nN1,40\nN2,12\nS1,55\nS2,8\n");
    }

    const Links& links() { return session().request().links; }
    TableDiagram& diagram() const { return *find<TableDiagram>(); }
    QString textOf(const QString& notice) const { return find<Notice>(notice)->text(); }
    QString notes() const { return find<QLabel>("linkNotes")->text(); }

    void clickTable(const QString& table) { click(&diagram(), diagram().positionOf(table)); }
    void drag(const QString& table, const QString& column, const QString& target) {
        const auto at = [this](QPoint position) { return diagram().mapTo(&window, position); };
        QWindow* handle = window.windowHandle();
        QTest::mousePress(handle, Qt::LeftButton, {}, at(diagram().positionOf(table, column)));
        settle();
        QTest::mouseMove(handle, at(diagram().positionOf(target)));
        QTest::mouseRelease(handle, Qt::LeftButton, {}, at(diagram().positionOf(target)));
        settle();
    }
    QString makePublic(const QString& table, bool agree = true) {
        clickTable(table);
        return answer(agree, [this] { choose("tableRole", "public"); });
    }

    /// The titles of the tabs on show.
    QStringList tabs(const QString& name = {}) const {
        const auto* widget = find<QTabWidget>(name);
        QStringList titles;
        for (int tab = 0; tab < widget->count(); ++tab) {
            if (widget->isTabVisible(tab))
                titles << widget->tabText(tab);
        }
        return titles;
    }

    /// Confirms the person on Data, and takes the cap that is then offered.
    void confirmWithCap() {
        click("confirmPerson");
        const QWidget* dialog = QApplication::activeModalWidget();
        expect(dialog != nullptr, "the question about a cap");
        click(dialog->findChild<QWidget*>("setCap"));
    }

    /// Runs with the session's request, whatever the forecast says against it.
    void generate() {
        go("generate");
        answer(true, [this] { click("run"); });
        expect(pageId() == "explore", qPrintable("a finished run, and not: " + noticeText()));
    }

    QString folder;

private:
    static QByteArray csvOf(const Dataset& data) {
        QByteArray text = data.outline().columns.join(',').toUtf8();
        for (std::size_t row = 0; row < data.size; ++row) {
            for (const TextColumn& column : data.columns)
                text.append(&column == data.columns.data() ? '\n' : ',')
                    .append(QByteArrayView(column.cell(row)));
        }
        return text + '\n';
    }
};

} // namespace understudy::testing
