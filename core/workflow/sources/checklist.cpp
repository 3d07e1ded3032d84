#include "core/workflow/sources/checklist.h"

#include "core/base/phrase.h"
#include "core/workflow/sources/supporters.h"

#include <algorithm>

namespace understudy {
namespace {

using Weight = Check::Weight;

/// The share of the records from which a finding harms the result.
constexpr double harmfulShare = 0.01;
/// With more values than this, a column is better grouped than declared value by value.
constexpr std::size_t mostDeclaredValues = 50;

bool isHarmful(double share, const Inspection& inspection) {
    const std::size_t units = inspection.people > 0 ? inspection.people : inspection.records;
    return share >= harmfulShare && share * static_cast<double>(units) >= fewestSupporters;
}

Check checkOfKind(Concern::Kind kind, Weight bySize) {
    using enum Concern::Kind;
    switch (kind) {
    case RepeatedPeople:
        return {Weight::StopsRun,
                phrase("People seem to repeat"),
                phrase("A promise about single rows would not protect them."),
                {Mend::SetPerson, Mend::RowsAreUnit}};
    case AmbiguousDates:
        return {Weight::StopsRun,
                phrase("Dates that could be day-first or month-first"),
                phrase("Only you can say which. Declare their pattern."),
                {Mend::EditPattern}};
    case DecimalMarks:
        return {Weight::HarmsResult,
                phrase("Numbers with two decimal marks"),
                phrase("1,234 has two readings. No run starts until you state the file's mark."),
                {Mend::ShowReading}};
    case Identifier:
        return {Weight::HarmsResult,
                phrase("Identifiers and personal details"),
                phrase("Declared as identifiers, they get fresh ids and cost no budget."),
                {Mend::DeclareTypes, Mend::Drop}};
    case PossibleIdentifier:
        return {Weight::HarmsResult,
                phrase("Numbers that may be identifiers"),
                phrase("They hardly repeat, and a run would model them as amounts. If they are "
                       "amounts, set their type."),
                {Mend::DeclareIdentifiers, Mend::EditType}};
    case FreeText:
        return {Weight::HarmsResult,
                phrase("Free text"),
                phrase("It cannot be synthesised. Declared as text, it is exported empty and "
                       "costs no budget."),
                {Mend::DeclareTypes, Mend::Drop}};
    case Misfits:
        return {bySize,
                phrase("Cells that do not fit their column's type"),
                phrase("They count as missing. If they matter, choose another type."),
                {Mend::EditType}};
    case Unlisted:
        return {bySize,
                phrase("Values that are not among those declared"),
                phrase("They count as missing, unless you name a value that stands for them."),
                {Mend::EditOther, Mend::ShowValues}};
    case OutOfBounds:
        return {bySize,
                phrase("Values beyond the declared bounds"),
                phrase("They count as the nearest bound."),
                {Mend::EditBounds}};
    case MissingCells:
        return {bySize,
                phrase("Missing cells where none are declared"),
                phrase("The synthetic data will have none."),
                {Mend::EditMissing}};
    case MixedDates:
        return {Weight::HarmsResult,
                phrase("Both day-first and month-first dates"),
                phrase("Those that could be either may be misread."),
                {Mend::EditPattern}};
    case DayNumbers:
        return {Weight::Minor,
                phrase("Numbers that may be a spreadsheet's dates"),
                phrase("Format them as dates and save the file again, or declare them as numbers."),
                {Mend::EditType}};
    case Filtered:
        return {Weight::Minor, phrase("The filter leaves out records"), {}, {Mend::ShowFormulas}};
    case BrokenRule:
        return {bySize, phrase("Real records break a rule"), {}, {Mend::ShowRules}};
    case BrokenFormula:
        return {bySize, phrase("Real records differ from a formula"), {}, {Mend::ShowFormulas}};
    case OverRowLimit:
        return {
            bySize, phrase("Some people have more rows than are used"), {}, {Mend::EditRowLimit}};
    case WithoutPerson:
        return {bySize, phrase("Records without a person"), {}, {Mend::EditRowLimit}};
    }
    return {};
}

Check checkOfLoss(const Loss& loss, const Inspection& inspection) {
    if (loss.losesClass)
        return {Weight::StopsRun,
                phrase("The label would lose a class"),
                phrase("Declare its classes, or group the rare ones."),
                {Mend::TakeFromData, Mend::Group}};
    if (!isHarmful(loss.share, inspection))
        return {Weight::Minor,
                phrase("A few rare or extreme values would be lost"),
                phrase("Values that few people hold are what the noise is there to hide."),
                {loss.kind == Loss::Kind::Tail ? Mend::EditBounds : Mend::ShowValues}};
    if (loss.kind == Loss::Kind::Tail)
        return {Weight::HarmsResult,
                phrase("The highest or lowest values would be cut off"),
                phrase("Bounds that you declare are kept at any ε."),
                {Mend::EditBounds, Mend::TakeFromData}};
    const auto profile = std::ranges::find(
        inspection.columns, loss.column, [](const ColumnProfile& one) { return one.column.name; });
    if (profile != inspection.columns.end() && !profile->column.isNumeric() &&
        profile->distinct > mostDeclaredValues)
        return {Weight::HarmsResult,
                phrase("Too many values to keep them apart"),
                phrase("The rarer ones would be lost. Group them by prefix, by range or with a "
                       "code list."),
                {Mend::Group, Mend::Drop}};
    if (loss.kind == Loss::Kind::Column)
        return {Weight::HarmsResult,
                phrase("Columns that would be exported empty"),
                phrase("The noise hides all that they hold. Declare their values or bounds."),
                {Mend::TakeFromData, Mend::Drop}};
    return {Weight::HarmsResult,
            phrase("Rare values would be lost"),
            phrase("Values that you declare are kept at any ε. Do so only if they are public."),
            {Mend::TakeFromData, Mend::Group}};
}

/// Adds a finding to the check with its headline, which takes the greater of their weights.
void mergeFinding(std::vector<Check>& checks, const Check& found, const QString& column,
                  const QString& sentence, double share) {
    auto same = std::ranges::find(checks, found.headline, &Check::headline);
    if (same == checks.end())
        same = checks.insert(same, found);
    same->weight = std::min(same->weight, found.weight);
    same->harm += share;
    same->details << sentence;
    if (!column.isEmpty())
        same->columns << column;
    if (same->advice.isEmpty())
        same->advice = sentence;
}

} // namespace

QString mendTitle(Mend mend) {
    switch (mend) {
    case Mend::SetPerson:
        return phrase("Set the person");
    case Mend::RowsAreUnit:
        return phrase("Rows are the unit");
    case Mend::ConfirmPerson:
        return phrase("Confirm the person");
    case Mend::DeclareTypes:
        return phrase("Declare");
    case Mend::DeclareIdentifiers:
        return phrase("They are identifiers");
    case Mend::TakeFromData:
        return phrase("Declare from the data…");
    case Mend::Drop:
        return phrase("Drop");
    case Mend::Group:
        return phrase("Group…");
    case Mend::ShowValues:
        return phrase("See the values");
    case Mend::EditType:
        return phrase("Set the type…");
    case Mend::EditBounds:
        return phrase("Set the bounds…");
    case Mend::EditMissing:
        return phrase("Allow missing cells…");
    case Mend::EditPattern:
        return phrase("Set the pattern…");
    case Mend::EditOther:
        return phrase("Name the rest…");
    case Mend::EditRowLimit:
        return phrase("Set the person and rows…");
    case Mend::ShowRules:
        return phrase("See the rules");
    case Mend::ShowFormulas:
        return phrase("See formulas and filter");
    case Mend::ShowReading:
        return phrase("Set how it is read…");
    case Mend::ShowTables:
        return phrase("See the tables");
    }
    return {};
}

HolderOnly<std::vector<Check>> checksOf(const Inspection& inspection,
                                        const std::vector<Loss>& losses) {
    std::vector<Concern> concerns = inspection.concerns;
    std::ranges::stable_sort(concerns, std::greater(), &Concern::records);
    const auto records = static_cast<double>(std::max<std::size_t>(inspection.records, 1));
    std::vector<Check> checks;
    QStringList unmodelled;
    for (const Concern& concern : concerns) {
        using enum Concern::Kind;
        const bool isId = concern.kind == Identifier || concern.kind == PossibleIdentifier;
        if (isId || concern.kind == FreeText || concern.kind == RepeatedPeople)
            unmodelled << concern.column;
        // Naming the person settles that column's type as well.
        if (isId && inspection.repeatedPeople &&
            inspection.repeatedPeople->column == concern.column)
            continue;
        const double share = static_cast<double>(concern.records) / records;
        const Weight bySize = isHarmful(share, inspection) ? Weight::HarmsResult : Weight::Minor;
        mergeFinding(checks, checkOfKind(concern.kind, bySize), concern.column, concern.sentence,
                     share);
    }
    for (const Loss& loss : losses) {
        if (loss.losesClass || !unmodelled.contains(loss.column))
            mergeFinding(checks, checkOfLoss(loss, inspection), loss.column, loss.sentence(),
                         loss.share);
    }
    rankChecks(checks);
    return HolderOnly(std::move(checks));
}

void rankChecks(std::vector<Check>& checks) {
    std::ranges::stable_sort(
        checks, {}, [](const Check& check) { return std::pair(check.weight, -check.harm); });
}

} // namespace understudy
