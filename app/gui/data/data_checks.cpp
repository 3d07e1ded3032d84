#include "app/gui/data/data_checks.h"

#include "core/workflow/linked/linked_checks.h"

namespace understudy {
namespace {

/// A request that is half made may have no plan yet.
Check checkOfRefusal(const Error& error, Mend mend) {
    if (error.kind() != Error::Kind::BadInput)
        throw Error(error);
    return {Check::Weight::StopsRun, phrase("No run can be planned yet"), error.message(), {mend}};
}

void checkOneTable(const Source& source, const Request& request, const Inspection& inspection,
                   const Progress& progress, std::vector<Check>& checks) {
    std::vector<Loss> losses;
    try {
        losses = expectedLosses(source, request, progress).showToHolder();
    } catch (const Error& error) {
        checks.push_back(checkOfRefusal(error, Mend::EditType));
    }
    std::ranges::copy(checksOf(inspection, losses).showToHolder(), std::back_inserter(checks));
}

Inspection inspectLinked(const TableLook& look, Request own, const Progress& progress) {
    const LinkedTable& table = look.links.table(look.name);
    own.links = {};
    own.schema = table.schema;
    own.order = table.order;
    if (look.name != look.links.person)
        own.label.clear();
    const TableSubject subject = look.subject(own);
    return subject.ownPart(inspect(subject.source, subject.request, progress).showToHolder());
}

void checkLinkedTables(const TableLook& look, const Request& request,
                       const std::optional<Inspection>& known, const Progress& progress,
                       std::vector<Check>& checks) {
    const Prepared prepared = prepare(look.source, request);
    const QStringList keys = checkKeys(look.source, look.links).showToHolder();
    if (!keys.isEmpty())
        checks.push_back({Check::Weight::Minor,
                          phrase("Rows without a parent, or with a repeated key"),
                          keys.join(' '),
                          {Mend::ShowTables}});
    for (const TableRun& run : tableRuns(look.source, prepared)) {
        const QString& name = run.source.name;
        std::vector<Loss> losses = expectedLosses(run.source, run.request, progress).showToHolder();
        const Inspection inspection =
            known && name == look.name
                ? *known
                : inspectLinked({look.source, look.links, name}, request, progress);
        // The rest are the columns that joining adds, which the holder cannot declare.
        std::erase_if(losses, [&](const Loss& loss) {
            return std::ranges::none_of(inspection.columns, [&](const ColumnProfile& profile) {
                return profile.column.name == loss.column;
            });
        });
        for (Check check : std::vector(checksOf(inspection, losses).showToHolder())) {
            check.table = name;
            std::ranges::replace(check.mends, Mend::EditRowLimit, Mend::ShowTables);
            checks.push_back(std::move(check));
        }
    }
}

} // namespace

HolderOnly<std::vector<Check>> checkData(const TableLook& look, const Request& request,
                                         const std::optional<Inspection>& known,
                                         const Progress& progress) {
    std::vector<Check> checks;
    if (look.links.empty()) {
        checkOneTable(look.source, request,
                      known ? *known : inspect(look.source, request, progress).showToHolder(),
                      progress, checks);
    } else {
        try {
            checkLinkedTables(look, request, known, progress, checks);
        } catch (const Error& error) {
            checks.push_back(checkOfRefusal(error, Mend::ShowTables));
        }
    }
    rankChecks(checks);
    return HolderOnly(std::move(checks));
}

} // namespace understudy
