#include "core/workflow/experiments/evaluation_document.h"

#include "core/base/error.h"
#include "core/io/files.h"
#include "core/workflow/experiments/evaluation_output.h"
#include "core/workflow/release/handover.h"
#include "core/workflow/release/html_page.h"

#include <QDate>
#include <QDir>

namespace understudy {
namespace {

void addWorst(HtmlPage& page, const QString& heading, ScoreTable table) {
    constexpr std::size_t mostListed = 60;
    if (table.size() < 2)
        return;
    const std::size_t rows = table.size() - 1;
    page.subheading(rows > mostListed ? phrase("%1: the worst %2 of %3", heading, mostListed, rows)
                                      : heading);
    table.resize(std::min(rows, mostListed) + 1);
    page.table(table);
}

void addScores(HtmlPage& page, const QString& table, const Evaluation& evaluation) {
    const auto heading = [&](const QString& text) {
        page.heading(table.isEmpty() ? text : phrase("Table \"%1\": %2", table, text));
    };
    heading(phrase("Overview"));
    page.aside(phrase("%1 real, %2 synthetic and %3 test records.", evaluation.realRecords,
                      evaluation.syntheticRecords, evaluation.testRecords));
    QStringList remarks;
    for (const Finding& finding : evaluation.findings)
        remarks << finding.text;
    page.list(remarks + evaluation.notes);
    page.table(overviewTable(evaluation));

    heading(phrase("Risk"));
    page.paragraph(phrase("0 is no better than against the control, and 1 is certain success."));
    page.table(attackTable(evaluation.risk));
    if (table.isEmpty() || !evaluation.utility.models.empty()) {
        heading(phrase("Utility"));
        page.paragraph(describeUtility(evaluation.utility));
        page.table(modelTable(evaluation.utility));
        addWorst(page, phrase("By group"), subgroupTable(evaluation.utility));
    }
    if (const auto& histories = evaluation.histories) {
        heading(phrase("Histories"));
        page.paragraph(describeHistories(*histories));
        page.table(historyTable(*histories));
        addWorst(page, phrase("Varying columns"), lagTable(*histories));
    }
    if (!evaluation.fidelity.columns.empty()) {
        heading(phrase("Fidelity"));
        page.paragraph(phrase("Scores are best at 1, and distances at 0."));
        addWorst(page, phrase("Columns"), columnTable(evaluation.fidelity));
        addWorst(page, phrase("Pairs"), pairTable(evaluation.fidelity));
    }
}

bool namesPdf(const QString& path) {
    return path.endsWith(".pdf", Qt::CaseInsensitive);
}

} // namespace

QString evaluationHtml(const QString& subject, const std::vector<ScoredTable>& tables) {
    const Fitness fitness = judgeFitness(tables);
    HtmlPage page(phrase("Evaluation, for the data holder only"),
                  {subject, QDate::currentDate().toString(Qt::ISODate)});
    page.banner(holderOnlyWarning(), HtmlPage::Tone::Alarm);
    page.heading(phrase("Verdict"));
    page.banner(fitness.text, fitness.grade == Fitness::Grade::Unfit ? HtmlPage::Tone::Alarm
                                                                     : HtmlPage::Tone::Calm);
    page.table(fitnessTable(fitness));
    if (!fitness.changes.isEmpty())
        page.subheading(phrase("What to change"));
    page.list(fitness.changes);
    for (const ScoredTable& table : tables)
        addScores(page, table.name, table.scores->showToHolder());
    page.aside(holderOnlyWarning());
    return page.html();
}

void checkEvaluationFile(const QString& path, const QStringList& inputs) {
    const QFileInfo file(path);
    if (file.isDir() || (!namesPdf(path) && !path.endsWith(".html", Qt::CaseInsensitive)))
        throw badInput(phrase("An evaluation cannot be saved as \"%1\".", path),
                       phrase("End the name with .html or .pdf."));
    if (file.fileName().contains(".privacy.") || liesInRelease(path))
        throw badInput(
            phrase("%1 would pass for a part of a release, but an evaluation must not be shared.",
                   path),
            phrase("Save it elsewhere, or under another name."));
    checkWritable(path, inputs);
}

void saveEvaluation(const QString& path, const QString& html, PdfRenderer renderPdf) {
    writeFile(path, namesPdf(path) ? renderPdf(html) : html.toUtf8());
    QFile::setPermissions(path, QFile::ReadOwner | QFile::WriteOwner);
}

} // namespace understudy
