#include "core/workflow/release/recipient_page.h"

#include "core/base/phrase.h"
#include "core/workflow/release/dictionary.h"
#include "core/workflow/release/html_page.h"
#include "core/workflow/release/report.h"
#include "core/workflow/release/support.h"
#include "core/workflow/sources/side_inputs.h"

#include <QLocale>

#include <algorithm>

namespace understudy {
namespace {

QString groupedCount(double count) {
    return QLocale(QLocale::English).toString(count, 'f', 0);
}

QString describeRecords(const Run& run, std::size_t rows) {
    const Domain& domain = run.model->domain();
    const Request& request = run.statement.request;
    const QString count = groupedCount(static_cast<double>(rows));
    if (!request.links.empty())
        return phrase("The table \"%1\" has %2 made-up people. Their rows in the other tables join "
                      "by made-up keys, as the real ones do.",
                      request.links.person, count);
    if (domain.kind == DataKind::Images)
        return phrase("There are %1 made-up images. They show what is typical, and none is the "
                      "picture of a real case. Do not diagnose or measure from them.",
                      count);
    if (domain.kind == DataKind::Vectors)
        return phrase("There are %1 made-up vectors.", count);
    if (domain.hasHistories)
        return phrase("There are %1 made-up rows. Those with the same \"%2\" are the history of "
                      "one made-up person, in order.",
                      count, request.unit.personColumn);
    return request.unit.isPerson()
               ? phrase("There are %1 made-up rows. Each stands alone: they do not follow anyone "
                        "over time, although real people could have several.",
                        count)
               : phrase("There are %1 made-up rows, and each stands alone.", count);
}

void addRecords(HtmlPage& page, const Run& run, const Handover& handover) {
    const Request& request = run.statement.request;
    page.heading(phrase("What the records are"));
    page.paragraph(describeRecords(run, handover.rows) + ' ' +
                   phrase("They were drawn from a model that saw the real records only through "
                          "noise. Any likeness to a protected one is chance."));
    if (std::ranges::any_of(run.statement.sideInputs,
                            [](const SideInput& input) { return !input.earlier; }))
        page.paragraph(phrase("The run also used records that the data holder declared public. "
                              "Those are not protected, and some may appear here unchanged."));
    QStringList facts{phrase("The run counted about %1 real records, with noise.",
                             groupedCount(run.model->domain().records))};
    if (!request.schema.keep.isEmpty())
        facts << phrase("Only real records where %1 were used.", request.schema.keep);
    if (request.testShare > 0)
        facts << phrase("Another %1% of the data was set aside, and is not in that count. For "
                        "totals of the whole, multiply by %2.",
                        100 * request.testShare, 1 / (1 - request.testShare));
    if (!handover.where.isEmpty())
        facts << phrase("Only records where %1 were drawn, so they do not stand for the whole.",
                        handover.where.join(phrase(" and ")));
    if (!handover.balance.isEmpty())
        facts << phrase("Each value of \"%1\" was given equally many records, so their shares are "
                        "not the real ones.",
                        handover.balance);
    if (handover.where.isEmpty() && handover.balance.isEmpty() &&
        std::abs(static_cast<double>(handover.rows) / run.model->domain().records - 1) > 0.01)
        facts << phrase("To turn a count in these records into one of those, multiply it by %1. "
                        "More records are no more accurate.",
                        run.model->domain().records / static_cast<double>(handover.rows));
    page.list(facts);
}

void addUses(HtmlPage& page, const Run& run) {
    const ModelWording wording = run.model->wording();
    const Statement& statement = run.statement;
    page.heading(phrase("Which analyses hold"));
    QStringList uses{phrase("Writing and testing code, teaching, and planning a study.")};
    if (run.model->domain().kind != DataKind::Table)
        uses << phrase("Training a first model, which you should then test on real records.");
    else if (wording.links)
        uses << phrase("Counts, shares and histograms of single columns, within the margins below, "
                       "and except for what was lost.");
    else
        uses << phrase("The broad shape of the columns and of their strongest links. This method "
                       "measures no link by itself, so none is promised.");
    if (wording.links && !wording.links->empty())
        uses << phrase("Cross-tables of the columns under \"Links that were measured\".");
    for (const Estimates& estimates : statement.analyses.estimates) {
        if (estimates.status == Estimates::Status::Fitted)
            uses << phrase("%1, with the intervals under \"Named analyses\".", estimates.formula);
    }
    page.paragraph(phrase("Use the data for:"));
    page.list(uses);
    page.paragraph(phrase("Do not use it for:"));
    page.list(wording.unsuitableUses);
    page.paragraph(phrase(
        "Before you publish a finding, ask the data holder to check it on the real records."));
}

void addLosses(HtmlPage& page, const Run& run, const Handover& handover) {
    const Statement& statement = run.statement;
    page.heading(phrase("What was lost"));
    QStringList losses;
    // A warning's advice on what to declare is for the holder.
    for (const QString& warning : statement.warnings + handover.warnings)
        losses << warning.left(warning.lastIndexOf(phrase(" Declare ")));
    QStringList dropped;
    for (const ColumnSpec& spec : statement.request.schema.columns) {
        if (spec.type == ColumnType::Drop)
            dropped << '"' + spec.name + '"';
    }
    if (!dropped.isEmpty())
        losses << phrase("The data holder left out these columns: %1.", dropped.join(", "));
    const Domain& domain = run.model->domain();
    if (std::ranges::any_of(domain.columns, &Column::isNumeric))
        losses << phrase("The extremes. Numbers and dates stay within the bounds listed under "
                         "\"The columns\", and their fine detail is made up.");
    if (domain.kind == DataKind::Images)
        losses << phrase("Fine detail, and whatever only a few images show.");
    if (statement.guarantee.unit.isPerson() &&
        std::ranges::any_of(countNoise(run),
                            [](const CountNoise& table) { return table.rowsOfUnit > 1; }))
        losses << phrase("Part of the weight of people with very many rows, who counted for less.");
    losses << phrase("Whatever is true of only a few records. That is what protects them.");
    page.list(losses);
}

void addAccuracy(HtmlPage& page, const Run& run) {
    page.heading(phrase("How accurate the counts are"));
    const std::vector<CountNoise> tables = countNoise(run);
    const std::vector<double> counts{100, 1000, 10'000};
    std::vector<QStringList> rows{{phrase("A count of about")}};
    for (const double count : counts)
        rows.front() << groupedCount(count);
    for (const CountNoise& table : tables) {
        const auto add = [&](const QString& title, double noise) {
            rows.push_back({table.table.isEmpty() ? title : phrase("%1: %2", table.table, title)});
            for (const double count : counts)
                rows.back() << (count <= table.records
                                    ? "± " + aboutCount(table.margin(count, noise))
                                    : QStringLiteral("–"));
        };
        add(table.columns.empty() ? phrase("At the very best") : phrase("In one column"),
            table.typical);
        const auto worst = std::ranges::max_element(
            table.columns, {}, [](const auto& column) { return column.second; });
        if (worst != table.columns.end() && worst->second > 1.5 * table.typical)
            add(phrase("In the noisiest column, \"%1\"", worst->first), worst->second);
        if (table.link)
            add(phrase("In a typical measured link"), *table.link);
    }
    page.paragraph(
        tables.front().columns.empty()
            ? phrase("This method does not measure counts one by one. These margins are those of a "
                     "single count that got the whole budget, so expect wider ones.")
        : std::ranges::max(tables, {}, &CountNoise::rowsOfUnit).rowsOfUnit > 1
            ? phrase("These 95% margins cover the noise and the drawing of as many rows as the run "
                     "counted. Where people have several rows, the model adds errors of its own, "
                     "most of all in the column that orders them. So take the margins as the least "
                     "to expect.")
            : phrase("Nineteen times in twenty, the count of a category or of a broad range lies "
                     "this close to the real one. The margins cover the noise and the drawing of "
                     "as many rows as the run counted. They do not cover a link that was not "
                     "measured, or what was lost."));
    page.table(rows);
    page.paragraph(phrase("Draw no conclusion about a group of fewer than %1 records.",
                          aboutCount(tables.front().smallestGroup())));
}

} // namespace

QString recipientHtml(const Run& whole, const Handover& handover) {
    const Run run{whole.model, shareable(whole.statement)};
    const Statement& statement = run.statement;
    HtmlPage page(phrase("About this synthetic data"),
                  {statement.dataName, statement.time.left(10)});
    page.banner(promiseOf(run), statement.practice ? HtmlPage::Tone::Alarm : HtmlPage::Tone::Calm);
    std::vector<std::pair<QString, QString>> parties{{phrase("From"), handover.parties.holder},
                                                     {phrase("To"), handover.parties.recipient},
                                                     {phrase("For"), handover.parties.use}};
    std::erase_if(parties, [](const auto& field) { return field.second.isEmpty(); });
    page.fields(parties);
    addRecords(page, run, handover);
    addUses(page, run);
    addLosses(page, run, handover);
    addAccuracy(page, run);
    addSupport(page, run);
    page.heading(phrase("The columns"));
    page.table(dictionaryTable(dataDictionary(run)));
    page.aside(phrase("dictionary.csv lists every value, and %1.html states the guarantee in full. "
                      "To check that the files are unchanged, run: sha256sum --check SHA256SUMS",
                      releaseReportName));
    return page.html();
}

} // namespace understudy
