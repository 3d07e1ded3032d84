#include "core/workflow/release/public_facts.h"

#include "core/base/phrase.h"
#include "core/data/rules/rules.h"
#include "core/privacy/accounting/interpretation.h"
#include "core/workflow/linked/linked_model.h"
#include "core/workflow/sources/inspect.h"

#include <algorithm>

namespace understudy {
namespace {

QStringList describeExpressions(const Schema& schema, const Domain& domain) {
    constexpr qsizetype mostListed = 20;
    QStringList facts;
    if (!schema.keep.isEmpty())
        facts << phrase("Only the records where %1 were used.", schema.keep);
    for (const ColumnSpec& spec : schema.columns) {
        const std::size_t index = indexOf(domain.columns, spec.name);
        const Column found = index < domain.columns.size() ? domain.columns[index] : Column();
        if (!found.formula.isEmpty())
            facts << phrase("\"%1\" is worked out from each synthetic row as %2.", spec.name,
                            spec.formula);
        if (!spec.since.isEmpty() && found.gap)
            facts << phrase("\"%1\" is modelled as its distance from \"%2\".", spec.name,
                            spec.since);
        for (const ValueGroup& group : spec.groups) {
            const QString listed = group.values.mid(0, mostListed).join(", ") +
                                   (group.values.size() > mostListed ? ", …" : "");
            facts << phrase("\"%1\" has the group \"%2\": %3.", spec.name, group.name,
                            group.expression + listed);
        }
    }
    for (const Rule& rule : schema.rules) {
        facts
            << (std::ranges::count(domain.rules, rule) > 0
                    ? phrase(
                          "The data holder stated this rule, which every synthetic row obeys: %1.",
                          describeRule(rule))
                    : phrase("The data holder stated this rule, which the run did not apply: %1.",
                             describeRule(rule)));
    }
    return facts;
}

QStringList describeColumns(const Schema& schema) {
    QStringList facts;
    for (const ColumnSpec& spec : schema.columns) {
        const QStringList declared = factsOf(spec).declared;
        if (spec.takenFromData)
            facts << phrase(
                "Column \"%1\": %2. Its bounds or categories were copied from the real records.",
                spec.name, declared.join(", "));
        else if (!declared.isEmpty())
            facts << phrase("Column \"%1\": %2.", spec.name, declared.join(", "));
    }
    return facts;
}

QStringList describeForms(const Dialect& dialect) {
    if (dialect.forms.isEmpty())
        return {};
    QStringList facts{phrase("The types, display formats, descriptions and codes for missing "
                             "values that the file or database declares for its columns.")};
    if (!dialect.table.isEmpty())
        facts << phrase("The table's name, \"%1\".", dialect.table);
    if (dialect.isQuery)
        facts << phrase("The records are the rows of a query. The guarantee reaches the database "
                        "only if each of them follows from one person's data alone.");
    QStringList labelled;
    for (const auto& [name, form] : dialect.forms.asKeyValueRange()) {
        if (!form.valueLabels.empty())
            labelled << '"' + name + '"';
    }
    if (!labelled.isEmpty())
        facts << phrase("The value labels of %1, which the data holder stated to be a codebook.",
                        labelled.join(", "));
    return facts;
}

QStringList describeLinks(const LinkedModel& model) {
    const Links& links = model.links();
    QStringList facts{phrase("The names of the tables, and their keys.")};
    for (const LinkedModel::Table& one : model.tables()) {
        const LinkedTable& table = links.table(one.name);
        if (!table.parent.isEmpty())
            facts << phrase("The table \"%1\" hangs from \"%2\" by \"%3\".", table.name,
                            table.parent, table.foreignKey);
        for (const QString& fact : describeForms(one.model->domain().dialect) +
                                       describeColumns(table.schema) +
                                       describeExpressions(table.schema, one.model->domain()))
            facts << phrase("Table \"%1\": %2", table.name, fact);
    }
    for (const LinkedTable& table : links.tables) {
        if (table.isPublic)
            facts << phrase("The whole table \"%1\", which the data holder declared public. It was "
                            "copied without noise.",
                            table.name);
    }
    return facts;
}

} // namespace

QStringList publicFacts(const Run& run) {
    const Statement& statement = run.statement;
    const Domain& domain = run.model->domain();
    QStringList facts{phrase("The method and its options.")};
    if (domain.kind == DataKind::Table)
        facts << phrase("The column names and their order, and the file's dialect: its separator, "
                        "decimal mark, encoding and line ends.");
    else if (domain.kind == DataKind::Vectors && domain.encoder.isEmpty())
        facts << phrase("The length of the vectors.");
    else if (statement.shapeDeclared)
        facts << phrase("The images' size and colours (%1).", domain.shape.toText());
    if (const auto encoder = statement.request.options.find("encoder");
        encoder != statement.request.options.end() && encoder->second != "pca" &&
        domain.shape.values() > 0)
        facts << phrase("The image encoder %1. If it was trained on any of these people's images, "
                        "the guarantee does not cover what it learned of them.",
                        encoder->second);
    if (statement.request.links.empty())
        facts << describeForms(domain.dialect);
    facts << describeColumns(statement.request.schema);
    if (const auto* linked = dynamic_cast<const LinkedModel*>(run.model.get()))
        facts << describeLinks(*linked);
    for (const SideInput& input : statement.sideInputs) {
        facts << (input.earlier
                      ? phrase("Whatever was public for the earlier result %1 (option %2), whose "
                               "ε of %3 is part of this guarantee.",
                               input.location, input.option, spentText(input.earlier->epsilon))
                      : phrase("The records of %1 (option %2), which the data holder declared "
                               "public. They were used without noise, and may be in the output.",
                               input.location, input.option));
    }
    if (!statement.request.analyses.isEmpty())
        facts << phrase("The formulas of the named analyses.");
    if (!statement.request.weight.isEmpty())
        facts << phrase("That the column \"%1\" holds survey weights.", statement.request.weight);
    if (!statement.sites.names.isEmpty())
        facts << phrase("The number of sites and their names, but not their sizes.");
    if (statement.request.testShare > 0)
        facts << phrase("That %1% of the data was set aside for testing, and not used.",
                        100 * statement.request.testShare);
    return facts + describeExpressions(statement.request.schema, domain);
}

} // namespace understudy
