// A hospital's analyst takes a file of visits to a release, by the window alone.

#include "app/gui/evaluate/evaluate_page.h"
#include "app/gui/shell/project_keeper.h"
#include "app/gui/tradeoff/sweep_results_view.h"
#include "core/io/read.h"
#include "tests/app/gui/window_driver.h"

#include <QJsonDocument>
#include <QLabel>
#include <QScrollArea>
#include <QScrollBar>
#include <QTabBar>
#include <QTableView>
#include <QTextBrowser>

using namespace understudy;
using namespace understudy::testing;

namespace {

/// One or two visits for each of 9,000 patients. One ward is seen once only. With `hasCodes`, a
/// column has 2,500 codes, each too rare to keep.
QByteArray admissions(bool hasCodes) {
    QByteArray text =
        QByteArray("patient_id,age,ward,nights,readmitted") + (hasCodes ? ",diagnosis\n" : "\n");
    Random random(1);
    for (int patient = 0; patient < 9000; ++patient) {
        const std::size_t age = 20 + 10 * random.below(7);
        for (std::size_t visits = 1 + random.below(2); visits > 0; --visits) {
            const bool isSurgical = random.uniform() < 0.4;
            const char* ward = patient == 0 && visits == 1 ? "quornbury"
                               : isSurgical                ? "surgery"
                                                           : "medicine";
            const bool returns = random.uniform() < (age > 50 ? 0.6 : 0.1);
            text += QString("P%1,%2,%3,%4,%5")
                        .arg(10'000 + patient)
                        .arg(age)
                        .arg(ward)
                        .arg(random.below(3) + (isSurgical ? 3 : 1))
                        .arg(returns ? "yes" : "no")
                        .toUtf8();
            text += hasCodes ? ",D" +
                                   QByteArray::number(random.below(2) == 0 ? random.below(3)
                                                                           : random.below(2500)) +
                                   '\n'
                             : "\n";
        }
    }
    return text;
}

/// Opens the file, and takes the person and the cap that are offered.
void openWithCap(WindowDriver& user, const QByteArray& content) {
    user.open(user.scratch.write("zebedee.csv", content), true);
    const QWidget* dialog = QApplication::activeModalWidget();
    expect(dialog != nullptr, "the question about a cap");
    user.click(dialog->findChild<QWidget*>("setCap"));
}

void generateAndEvaluate(WindowDriver& user, const QString& label) {
    Request request = user.session().request();
    request.label = label;
    user.session().setRequest(request);
    user.go("generate");
    user.type("epsilon", "2");
    user.answer(true, [&] { user.click("run"); });
    expect(user.session().runs().size() == 1, qPrintable("a run, and not: " + user.noticeText()));
    user.go("evaluate");
    user.click("evaluate");
}

void reopenProject(WindowDriver& user) {
    user.window.projects().flush();
    const QString project = user.window.projects().path();
    user.open("practice:clusters");
    user.open(project);
}

/// The first label on show that lacks room for its text, or area that scrolls sideways.
QString firstClipped(const QWidget& page) {
    for (const QLabel* label : page.findChildren<QLabel*>()) {
        const bool fits = label->wordWrap()
                              ? label->heightForWidth(label->width()) <= label->height()
                              : label->sizeHint().width() <= label->width();
        if (label->isVisible() && !label->text().isEmpty() && !fits)
            return label->text();
    }
    for (const QScrollArea* area : page.findChildren<QScrollArea*>()) {
        if (area->isVisible() && area->horizontalScrollBar()->maximum() > 0)
            return "an area that scrolls sideways";
    }
    for (const QTextBrowser* browser : page.findChildren<QTextBrowser*>()) {
        if (browser->isVisible() &&
            browser->horizontalScrollBar()->maximum() > browser->document()->documentMargin())
            return "a preview that is wider than its frame";
    }
    return {};
}

} // namespace

class HospitalJobTest : public QObject {
    Q_OBJECT

private slots:
    void fromAFileToARelease() {
        WindowDriver user;
        openWithCap(user, admissions(false));
        QCOMPARE(user.session().unit().personColumn, "patient_id");
        generateAndEvaluate(user, "readmitted");
        const QString verdict = user.find<Notice>("verdict")->text();
        QVERIFY(user.find("verdict")->isVisible() && user.find("againstGuessing")->isVisible());
        VERIFY_CONTAINS(verdict, "This data is fit for");
        VERIFY_CONTAINS(verdict, "No attack found a leak");
        VERIFY_CONTAINS(user.find<Notice>("use-prediction")->text(),
                        "Predicting \"readmitted\": fit");
        auto* page = static_cast<EvaluatePage*>(user.window.currentPage());
        page->saveShown(user.scratch.path("mine.html"));
        page->saveShown(user.scratch.path("mine.pdf"));
        VERIFY_CONTAINS(user.scratch.read("mine.html"), verdict.toHtmlEscaped());
        QVERIFY(user.scratch.read("mine.pdf").startsWith("%PDF"));

        user.go("export");
        VERIFY_CONTAINS(user.find<Notice>("keptVerdict")->text(), verdict);
        user.type("holder", "St Mary <b>");
        user.type("recipient", "The university");
        user.type("use", "Planning a study");
        for (const char* preview : {"recipientPreview", "reportPreview"})
            VERIFY_CONTAINS(user.find<QTextBrowser>(preview)->toPlainText(), "St Mary <b>");
        user.type("file", user.scratch.path("for the university"));
        user.click("write");
        const QDir folder(user.scratch.path("for the university"));
        QCOMPARE(folder.entryList(QDir::Files, QDir::Name),
                 (QStringList{"README.html", "SHA256SUMS", "data.csv", "dictionary.csv",
                              "privacy-report.html", "privacy-report.json", "privacy-report.pdf",
                              "registry.json"}));
        QCOMPARE(readDataset(folder.filePath("data.csv")).outline().columns,
                 user.session().columns());
        const auto read = [&](const QString& name) {
            return user.scratch.read(folder.dirName() + '/' + name);
        };
        const QJsonDocument report = QJsonDocument::fromJson(read("privacy-report.json"));
        QCOMPARE(report["epsilon"], 2);
        QCOMPARE(report["total"]["unit"], "person");
        QCOMPARE(report["recipient"], "The university");
        QCOMPARE(report["holder_looked"], true);
        QCOMPARE(user.session().account().spent.epsilon, 2);
        for (const QString& name : folder.entryList(QDir::Files)) {
            for (const char* secret :
                 {"quornbury", "zebedee", "P10000", "for guessing", "This data is fit"})
                QVERIFY2(!read(name).contains(secret), qPrintable(name + ": " + secret));
        }

        reopenProject(user);
        QVERIFY(
            !user.scratch
                 .read(QDir(user.scratch.path({})).relativeFilePath(user.window.projects().path()))
                 .contains("singling"));
        user.go("evaluate");
        QVERIFY(user.find("verdict")->isVisible());
        QCOMPARE(user.find<Notice>("verdict")->text(), verdict);
        user.go("export");
        QCOMPARE(user.find<QLineEdit>("use")->text(), "Planning a study");
    }

    void aDamagedFileIsNotExportedUnawares() {
        WindowDriver user;
        openWithCap(user, admissions(true));
        generateAndEvaluate(user, "readmitted");
        VERIFY_CONTAINS(user.find<Notice>("verdict")->text(), "Do not release");
        VERIFY_CONTAINS(user.find<Notice>("verdict")->text(), "\"diagnosis\"");
        user.go("export");
        user.type("file", user.scratch.path("out"));
        VERIFY_CONTAINS(user.answer(false, [&] { user.click("write"); }), "found unfit");
        QVERIFY(!QFileInfo::exists(user.scratch.path("out")));
        user.answer(true, [&] { user.click("write"); });
        VERIFY_CONTAINS(user.scratch.read("out/README.html"), "too rare to keep");
    }

    void theUsualSweepFitsTheCapAndOutlastsTheProject() {
        WindowDriver user;
        openWithCap(user, admissions(false));
        user.go("tradeoff");
        QVERIFY2(user.find("run")->isEnabled(), qPrintable(user.find<Notice>("cost")->text()));
        user.type("epsilons", "0.3, 2");
        user.click("run");
        VERIFY_CONTAINS(user.find<Notice>("cost")->text(), "This sweep is paid for");
        VERIFY_CONTAINS(user.find<QComboBox>("point")->currentText(), "ε = 2");
        const QByteArray scores = sweepCsv(user.find<SweepResultsView>()->results());
        user.type("epsilons", "3");
        VERIFY_CONTAINS(user.find<Notice>("cost")->text(), "the data's cap leaves");

        reopenProject(user);
        user.go("tradeoff");
        QCOMPARE(sweepCsv(user.find<SweepResultsView>()->results()), scores);
        user.find<QTabBar>("views")->setCurrentIndex(4);
        user.settle();
        const auto* table = user.find("allScores")->findChild<QTableView*>();
        user.click(table->viewport(), table->visualRect(table->model()->index(0, 0)).center());
        user.click("exportPoint");
        QCOMPARE(user.session().runs().size(), 2U);
        QCOMPARE(user.session().currentRun()->run.statement.request.budget.epsilon(), 0.3);
    }

    void fiftyLongNamesClipNothing() {
        QStringList names;
        for (int column = 0; column < 50; ++column)
            names << QString("number_of_earlier_admissions_to_any_surgical_ward_%1").arg(column);
        QByteArray text = names.join(',').toUtf8();
        Random random(1);
        for (int cell = 0; cell < 50 * 3000; ++cell)
            text += (cell % 50 == 0 ? "\nlevel" : ",level") +
                    QByteArray::number(random.below(cell % 50 < 40 ? 3 : 60));
        WindowDriver user;
        user.open(user.scratch.write("wide.csv", text + '\n'));
        Request request = user.session().request();
        request.method = "mst";
        request.rowsAreUnit = true;
        user.session().setRequest(request);
        generateAndEvaluate(user, names.front());
        for (int tab = 0; tab < user.find<QTabWidget>("results")->count(); ++tab) {
            user.showTab(tab);
            QCOMPARE(firstClipped(*user.window.currentPage()), QString());
        }
        for (const char* page : {"tradeoff", "export"}) {
            user.go(page);
            QCOMPARE(firstClipped(*user.window.currentPage()), QString());
        }
        QCOMPARE(user.window.size(), QSize(1366, 700));
    }
};

QTEST_MAIN(HospitalJobTest)
#include "tst_hospital_job.moc"
