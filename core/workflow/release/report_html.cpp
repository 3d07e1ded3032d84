#include "core/base/phrase.h"
#include "core/privacy/accounting/interpretation.h"
#include "core/workflow/experiments/analysis_output.h"
#include "core/workflow/release/html_page.h"
#include "core/workflow/release/report.h"
#include "core/workflow/release/support.h"

#include <QJsonArray>
#include <QLocale>

namespace understudy {
namespace {

QStringList sentencesOf(const QJsonValue& array) {
    return array.toVariant().toStringList();
}

QString describeAccount(const Statement& statement) {
    QStringList sentences{describeTotal(statement)};
    if (statement.totalIsCurrent && !statement.practice)
        sentences << phrase("Runs after this report are not in that total.")
                  << (statement.cap ? phrase("The cap is ε = %1, δ = %2.",
                                             spentText(statement.cap->epsilon()),
                                             spentText(statement.cap->delta()))
                                    : phrase("No cap is set."));
    return sentences.join(' ');
}

void addSummary(HtmlPage& page, const QJsonObject& report, const Run& run,
                const ReleaseParties& parties) {
    const Statement& statement = run.statement;
    page.banner(promiseOf(run), statement.practice ? HtmlPage::Tone::Alarm : HtmlPage::Tone::Calm);
    page.heading(phrase("Summary"));
    std::vector<std::pair<QString, QString>> fields{{phrase("Data holder"), parties.holder},
                                                    {phrase("Recipient"), parties.recipient},
                                                    {phrase("Intended use"), parties.use}};
    if (statement.practice) {
        std::erase_if(fields, [](const auto& field) { return field.second.isEmpty(); });
    } else {
        fields.emplace_back(
            phrase("The promise"),
            phrase("Whatever is learned from this release would have been learned nearly as well "
                   "had any one %1 been left out. A smaller ε makes that closer.",
                   statement.guarantee.unit.noun()));
        fields.emplace_back(phrase("At worst"), statement.guarantee.attackerSentence());
        fields.emplace_back(phrase("With other runs"), describeAccount(statement));
    }
    if (const QStringList uses = sentencesOf(report["unsuitable_uses"]); !uses.isEmpty())
        fields.emplace_back(phrase("Not suitable for"), uses.join('\n'));
    page.fields(fields);

    QStringList points;
    for (const QJsonValue hazard : report["hazards"].toArray()) {
        if (hazard["needs_attention"].toBool())
            points << hazard["answer"].toString();
    }
    if (!statement.warnings.isEmpty())
        points << phrase("The run gave %1 warning(s), which are listed below.",
                         statement.warnings.size());
    if (!points.isEmpty())
        page.subheading(statement.practice ? phrase("Points to weigh")
                                           : phrase("Weigh these before you sign"));
    page.list(points);
}

void addFiles(HtmlPage& page, const std::vector<ListedFile>& files) {
    if (files.empty())
        return;
    page.heading(phrase("The files that this report covers"));
    std::vector<QStringList> rows{{phrase("File"), phrase("Bytes"), phrase("SHA-256")}};
    for (const ListedFile& file : files)
        rows.push_back(
            {file.files > 1 ? phrase("%1 (%2 files)", file.name, file.files) : file.name,
             file.sha256.isEmpty() ? QString() : QLocale(QLocale::English).toString(file.bytes),
             file.sha256.isEmpty() ? phrase("Filled in when it is written") : file.sha256});
    page.table(rows);
}

void addApproval(HtmlPage& page) {
    page.heading(phrase("Approval"));
    page.paragraph(phrase("The facts listed as public may be disclosed, the unit of privacy fits "
                          "the data, and the total above is acceptable for the intended use."));
    page.fields({{phrase("Approved by"), {}}, {phrase("Date and signature"), {}}});
}

void addNamedEstimates(HtmlPage& page, const Statement& statement) {
    const AnalysisResults& results = statement.analyses;
    const bool hasRows = !statement.request.estimatesOnly;
    if (!results.estimates.empty()) {
        page.heading(phrase("Named analyses"));
        page.paragraph(
            statement.guarantee.unit.isPerson()
                ? phrase("Each interval counts both the noise and the sampling of people, whose "
                         "rows are taken as a cluster.")
                : phrase("Each interval counts both the noise and the sampling of records."));
    }
    if (!results.estimates.empty() && hasRows)
        page.paragraph(phrase("Quote these intervals. Those that software works out from the "
                              "synthetic rows leave the noise out, and are too narrow."));
    for (const Estimates& estimates : results.estimates) {
        page.subheading(estimates.formula);
        page.table(estimateTable(estimates));
        page.aside(describeEstimates(estimates, hasRows));
    }
    if (results.weights) {
        page.heading(phrase("Survey weights"));
        page.paragraph(describeWeights(statement.request.weight, *results.weights));
    }
}

void addHazards(HtmlPage& page, const QJsonObject& report) {
    page.heading(phrase("Known hazards"));
    page.aside(phrase(
        "After NIST SP 800-226, Guidelines for Evaluating Differential Privacy Guarantees."));
    std::vector<std::pair<QString, QString>> answers;
    for (const QJsonValue hazard : report["hazards"].toArray())
        answers.emplace_back(hazard["question"].toString(), hazard["answer"].toString());
    page.fields(answers);
}

void addMethod(HtmlPage& page, const QJsonObject& report) {
    const QJsonValue implementation = report["deployment"]["implementation"];
    page.heading(phrase("How it was made"));
    page.paragraph(report["deployment"]["deployment_model"]["actors"].toString());
    for (const char* field :
         {"mechanisms", "post_processing", "preprocessing_and_hyperparameter_tuning"})
        page.paragraph(implementation[field].toString());
    QStringList settings;
    if (!report["label"].toString().isEmpty())
        settings << "label=" + report["label"].toString();
    const QJsonObject options = report["options"].toObject();
    for (const QString& name : options.keys()) {
        if (!options[name].toString().isEmpty())
            settings << name + '=' + options[name].toString();
    }
    if (!settings.isEmpty())
        page.aside(phrase("Options: %1.", settings.join(", ")));
}

void addMathematics(HtmlPage& page, const QJsonObject& report) {
    page.heading(phrase("The mathematics"));
    page.paragraph(report["deployment"]["privacy_loss"]["privacy_unit_details"].toString());
    page.paragraph(
        phrase("For any two neighbours, the chance of any set of outputs under one is at "
               "most exp(ε) times its chance under the other, plus δ."));
    std::vector<QStringList> rows{{phrase("Observer"), phrase("Sees"), phrase("ε of this run")}};
    for (const QJsonValue observer : report["observers"].toArray())
        rows.push_back({observer["name"].toString(), observer["sees"].toString(),
                        spentText(observer["epsilon"].toDouble())});
    page.table(rows);

    page.subheading(phrase("Where the budget went"));
    rows = {{phrase("Step"), phrase("Share"), phrase("ε alone"), phrase("at δ")}};
    for (const QJsonValue step : report["steps"].toArray())
        rows.push_back({stepTitle(step["name"].toString()),
                        QString::number(100 * step["share"].toDouble(), 'f', 1) + '%',
                        spentText(step["epsilon"].toDouble()),
                        spentText(step["delta"].toDouble())});
    page.table(rows);
    page.paragraph(report["deployment"]["implementation"]["composition"].toString());
    if (report["sites"].isObject())
        page.paragraph(phrase("Each site runs these steps on its own records. Over several files, "
                              "a total is the largest of theirs if they hold different people, and "
                              "else their sum; a cap is that of one file."));
}

} // namespace

void addSupport(HtmlPage& page, const Run& run) {
    addNamedEstimates(page, run.statement);
    const auto links = supportedLinks(*run.model);
    if (!links || run.statement.request.estimatesOnly)
        return;
    page.heading(phrase("Links that were measured"));
    page.paragraph(describeSupport(*links));
    page.table(supportTable(*links));
}

QString reportHtml(const Run& run, const Handover& handover) {
    const QJsonObject report = reportJson(run, handover);
    const QJsonValue basic = report["deployment"]["basic"];
    const QString& id = run.statement.runId;
    HtmlPage page(phrase("Privacy report"), {basic["name"].toString(), run.statement.time.left(10),
                                             id.isEmpty() ? QString() : phrase("run %1", id)});
    addSummary(page, report, run, handover.parties);
    addFiles(page, handover.files);
    if (!run.statement.practice)
        addApproval(page);
    for (const auto& [field, heading] :
         {std::pair{"warnings", phrase("Warnings")},
          {"public", phrase("What was treated as public")},
          {"not_covered", phrase("What the guarantee does not cover")}}) {
        if (!report[field].toArray().isEmpty())
            page.heading(heading);
        page.list(sentencesOf(report[field]));
    }
    addHazards(page, report);
    addSupport(page, run);
    addMethod(page, report);
    addMathematics(page, report);
    return page.html();
}

} // namespace understudy
