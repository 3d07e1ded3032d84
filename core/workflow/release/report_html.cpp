#include "core/base/phrase.h"
#include "core/privacy/accounting/interpretation.h"
#include "core/workflow/experiments/analysis_output.h"
#include "core/workflow/release/report.h"
#include "core/workflow/release/support.h"

#include <QJsonArray>

namespace understudy {
namespace {

// Only what QTextDocument understands too, so that the PDF looks like the page.
const char* const style = R"(
body { font-family: sans-serif; color: #1c2430; background: #ffffff; max-width: 46em; margin: 2em auto; }
h1 { font-size: x-large; margin-bottom: 2px; }
h2 { font-size: large; color: #0b5c94; margin-top: 18px; margin-bottom: 4px; }
h3 { font-size: medium; margin-top: 12px; margin-bottom: 2px; }
p { margin-top: 6px; margin-bottom: 6px; }
table { border-collapse: collapse; }
th, td { padding: 4px 8px; border-bottom: 1px solid #d3d9e0; }
.verdict { background-color: #e8f1f8; padding: 12px; }
.alarm { background-color: #fde7d9; padding: 12px; }
.quiet { color: #56616e; }
)";

/// Builds a page from plain texts, each of which it escapes.
class Page {
public:
    void add(const QString& tag, const QString& text, const QString& attributes = {}) {
        m_html += element(tag, text, attributes) + '\n';
    }
    void heading(const QString& text) { add("h2", text); }
    void paragraph(const QJsonValue& text) { add("p", text.toString()); }

    void list(const QJsonValue& items) {
        m_html += "<ul>\n";
        for (const QJsonValue item : items.toArray())
            add("li", item.toString());
        m_html += "</ul>\n";
    }

    void table(const QStringList& header, const std::vector<QStringList>& rows,
               const QString& cellAttributes = {}) {
        m_html += "<table width=\"100%\" cellspacing=\"0\">\n";
        if (!header.isEmpty())
            row("th", header, "align=\"left\"");
        for (const QStringList& cells : rows)
            row("td", cells, cellAttributes);
        m_html += "</table>\n";
    }

    QString finish(const QString& title) const {
        return "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
               "<meta http-equiv=\"Content-Security-Policy\" "
               "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n" +
               element("title", title, {}) + "\n<style>" + style + "</style></head><body>\n" +
               m_html + "</body></html>\n";
    }

private:
    static QString element(const QString& tag, const QString& text, const QString& attributes) {
        return '<' + (tag + ' ' + attributes).trimmed() + '>' + text.toHtmlEscaped() + "</" + tag +
               '>';
    }

    void row(const QString& tag, const QStringList& cells, const QString& attributes) {
        m_html += "<tr>";
        for (const QString& cell : cells)
            m_html += element(tag, cell, attributes);
        m_html += "</tr>\n";
    }

    QString m_html;
};

QString pair(const QJsonValue& amount) {
    return phrase("ε = %1, δ = %2", spentText(amount["epsilon"].toDouble()),
                  spentText(amount["delta"].toDouble()));
}

void addGuarantee(Page& page, const QJsonObject& report, const QString& subject) {
    const QJsonValue loss = report["deployment"]["privacy_loss"];
    if (report["private"].toBool()) {
        page.table({},
                   {{phrase("%1 is differentially private for each %2, with %3.", subject,
                            loss["privacy_unit"].toString(), pair(report)) +
                     (report["proviso"] == "" ? QString() : ' ' + report["proviso"].toString())}},
                   "class=\"verdict\"");
    } else {
        page.table(
            {},
            {{phrase("Not a private release. The data was treated as public practice data, "
                     "and nothing was charged. What follows describes a run at %1, for each %2.",
                     pair(report), loss["privacy_unit"].toString())}},
            "class=\"alarm\"");
    }
    page.heading(phrase("What is protected"));
    page.paragraph(loss["privacy_unit_description"]);
    page.paragraph(loss["privacy_parameters_description"]);
    page.paragraph(report["deployment"]["model"]["actors"]);
    std::vector<QStringList> rows;
    for (const QJsonValue observer : report["observers"].toArray())
        rows.push_back({observer["name"].toString(), observer["sees"].toString(),
                        spentText(observer["epsilon"].toDouble())});
    if (!rows.empty())
        page.table({phrase("Observer"), phrase("Sees"), phrase("ε of this run")}, rows);
}

void addAnalyses(Page& page, const Statement& statement) {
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
        page.add("h3", estimates.formula);
        const std::vector<QStringList> rows = estimateTable(estimates);
        if (rows.size() > 1)
            page.table(rows.front(), {rows.begin() + 1, rows.end()});
        page.add("p", describeEstimates(estimates, hasRows), "class=\"quiet\"");
    }
    if (results.weights) {
        page.heading(phrase("Survey weights"));
        page.paragraph(describeWeights(statement.request.weight, *results.weights));
    }
}

void addMeasuredLinks(Page& page, const Run& run) {
    const auto links = supportedLinks(*run.model);
    if (!links || run.statement.request.estimatesOnly)
        return;
    page.heading(phrase("Links that were measured"));
    page.paragraph(describeSupport(*links));
    if (const std::vector<QStringList> rows = supportTable(*links); rows.size() > 1)
        page.table(rows.front(), {rows.begin() + 1, rows.end()});
}

void addBudget(Page& page, const QJsonObject& report, const Statement& statement) {
    page.heading(phrase("Where the budget went"));
    std::vector<QStringList> rows;
    for (const QJsonValue step : report["steps"].toArray())
        rows.push_back({stepTitle(step["name"].toString()),
                        QString::number(100 * step["share"].toDouble(), 'f', 1) + '%',
                        spentText(step["epsilon"].toDouble()),
                        spentText(step["delta"].toDouble())});
    page.table({phrase("Step"), phrase("Share"), phrase("ε alone"), phrase("at δ")}, rows);
    page.paragraph(report["deployment"]["additional_dp_information"]["composition"]);
    if (report["sites"].isObject())
        page.paragraph(phrase("Each site runs these steps on its own records. Over several files, "
                              "a total is the largest of theirs if they hold different people, and "
                              "else their sum; a cap is that of one file."));
    if (statement.practice)
        return;
    QStringList sentences{describeTotal(statement)};
    if (statement.totalIsCurrent)
        sentences << phrase("Runs after this report are not in that total.")
                  << (report["cap"].isNull() ? phrase("No cap is set.")
                                             : phrase("The cap is %1.", pair(report["cap"])));
    page.paragraph(sentences.join(' '));
}

void addMethod(Page& page, const QJsonObject& report) {
    const QJsonValue deployment = report["deployment"];
    page.heading(phrase("How it was made"));
    page.paragraph(deployment["implementation"]["mechanisms"]);
    page.paragraph(deployment["additional_dp_information"]["post_processing"]);
    page.paragraph(deployment["implementation"]["pre_processing_eda_hyperparameter_tuning"]);
    QStringList settings;
    if (!report["label"].toString().isEmpty())
        settings << "label=" + report["label"].toString();
    const QJsonObject options = report["options"].toObject();
    for (const QString& name : options.keys()) {
        if (!options[name].toString().isEmpty())
            settings << name + '=' + options[name].toString();
    }
    if (!settings.isEmpty())
        page.add("p", phrase("Options: %1.", settings.join(", ")), "class=\"quiet\"");
}

} // namespace

QString reportHtml(const Run& run) {
    const QJsonObject report = reportJson(run);
    const QString title = phrase("Privacy report");
    Page page;
    page.add("h1", title);
    QStringList subtitle{report["deployment"]["short_name"].toString(),
                         report["deployment"]["publication_date"].toString(),
                         run.statement.runId.isEmpty() ? QString()
                                                       : phrase("run %1", run.statement.runId)};
    subtitle.removeAll({});
    page.add("p", subtitle.join(" · "), "class=\"quiet\"");
    addGuarantee(page, report, report["subject"].toString());
    addAnalyses(page, run.statement);
    addMeasuredLinks(page, run);
    addBudget(page, report, run.statement);
    for (const auto& [field, heading] :
         {std::pair{"warnings", phrase("Warnings")},
          {"public", phrase("What was treated as public")},
          {"not_covered", phrase("What the guarantee does not cover")},
          {"unsuitable_uses", phrase("What the data is not suitable for")}}) {
        if (!report[field].toArray().isEmpty()) {
            page.heading(heading);
            page.list(report[field]);
        }
    }
    addMethod(page, report);
    if (report["private"].toBool()) {
        const QString line(48, '_');
        page.heading(phrase("Approval"));
        page.paragraph(
            phrase("The facts listed as public may be disclosed, the unit of privacy fits "
                   "the data, and the total above is acceptable for the intended use."));
        page.table({},
                   {{phrase("Data holder"), line},
                    {phrase("Intended use"), line},
                    {phrase("Approved by"), line},
                    {phrase("Date and signature"), line}},
                   "style=\"padding-top: 18px; border: none\"");
    }
    return page.finish(title);
}

} // namespace understudy
