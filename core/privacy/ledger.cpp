#include "core/privacy/ledger.h"

#include "core/base/names.h"
#include "core/io/files.h"
#include "core/privacy/journal.h"
#include "core/privacy/noise.h"
#include "core/privacy/plan_json.h"

#include <QDateTime>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>
#include <set>
#include <utility>

namespace understudy {
namespace {

using Kind = LedgerEntry::Kind;

const QStringList kinds{"charge", "cap", "practice", "private", "join", "looked"};
/// A line that only records another name of known data, and is no entry of its history.
const QString seenKind = "seen";
/// Nor is a line that tells how far a resumable run has drawn on its charge.
const QString roundsKind = "rounds";
/// Such a run records this part of its rounds at a time, which an interruption may then lose.
constexpr std::size_t reservations = 40;
const QString pathPrefix = "path:";

QString contentName(const DataIdentity& data) {
    return "content:" + QString::fromLatin1(data.fingerprint);
}

QStringList namesOf(const DataIdentity& data) {
    expect(!data.fingerprint.isEmpty(), "a fingerprint of the data");
    QStringList names{contentName(data)};
    if (!data.path.isEmpty())
        names << pathPrefix + data.path;
    return names;
}

std::optional<Budget> lowerCap(const std::optional<Budget>& a, const std::optional<Budget>& b) {
    if (!a || !b)
        return a ? a : b;
    return Budget(std::min(a->epsilon(), b->epsilon()), std::min(a->delta(), b->delta()));
}

/// One more record can replace one that a person already had, which is two changes. Noise for K ≥ 2
/// rows covers that, but noise for one row, or for a sampled person's total, does not.
bool coversOneRecord(const Plan& plan) {
    return !plan.unit().isPerson() || (plan.unit().maxRows >= 2 && plan.sampledShare() == 0);
}

/// Group privacy, for removing the person and adding them again.
Spending raisedToRecord(Spending amount) {
    return {2 * amount.epsilon, std::min(1.0, (1 + std::exp(amount.epsilon)) * amount.delta)};
}

/// Works out the account's unit and total from its entries as they were charged.
void addUp(Account& account) {
    std::set<QString> units;
    for (const LedgerEntry& entry : account.entries) {
        for (const Plan& plan : entry.plans)
            units.insert(plan.unit().personColumn);
    }
    account.personColumn = units.size() == 1 ? *units.begin() : QString();
    std::map<QString, std::set<int>> sitesOf;
    for (LedgerEntry& entry : account.entries) {
        if (entry.kind != Kind::Charge)
            continue;
        entry.raised = units.size() > 1 &&
                       !std::all_of(entry.plans.begin(), entry.plans.end(), coversOneRecord);
        if (entry.raised)
            entry.amount = raisedToRecord(entry.amount);
        if (!entry.shared.study.isEmpty()) {
            // For a person at n of the sites, δ grows to δ·(1 + e^ε + … + e^((n − 1)ε)).
            std::set<int>& sites = sitesOf[entry.shared.study];
            sites.insert(entry.shared.site);
            const double others = static_cast<double>(sites.size() - 1);
            entry.amount.delta =
                std::min(1.0, entry.amount.delta * std::exp(others * entry.amount.epsilon));
        }
        account.spent.epsilon += entry.amount.epsilon;
        account.spent.delta += entry.amount.delta;
    }
}

/// The journal, replayed. Each line names its data by content and path; names that ever share a
/// line belong to one account for good.
class Book {
public:
    explicit Book(const Journal& journal) {
        for (const QByteArray& text : journal.lines()) {
            const QJsonObject line = QJsonDocument::fromJson(text).object();
            const QStringList names = line["data"].toVariant().toStringList();
            const QString account = unite(names);
            if (line["kind"] == enumName(kinds, Kind::Cap))
                m_caps[account] = Budget(line["epsilon"].toDouble(), line["delta"].toDouble());
            m_lines.emplace_back(names.value(0), line);
        }
    }

    bool knows(const QString& name) const { return m_parents.contains(name); }

    QStringList pathsWith(const QString& member) const {
        QStringList paths;
        const QString account = root(member);
        for (const auto& [name, parent] : m_parents) {
            if (name.startsWith(pathPrefix) && root(name) == account)
                paths << name.mid(pathPrefix.size());
        }
        return paths;
    }

    /// The latest line on a resumable run of these very records; empty when there is none.
    QJsonObject roundsOf(const DataIdentity& data, const QByteArray& run) const {
        const auto found = std::find_if(m_lines.rbegin(), m_lines.rend(), [&](const auto& one) {
            return one.first == contentName(data) && one.second["kind"] == roundsKind &&
                   one.second["run"] == QString::fromLatin1(run);
        });
        return found == m_lines.rend() ? QJsonObject() : found->second;
    }

    /// The account as it stands, or as it would with one more entry.
    Account account(const DataIdentity& data, const LedgerEntry* next = nullptr) {
        const QString own = unite(namesOf(data));
        Account account{.paths = pathsWith(own), .cap = m_caps[own]};
        for (std::size_t i = 0; i < m_lines.size(); ++i) {
            const auto& [content, line] = m_lines[i];
            if (root(content) != own || line["kind"] == seenKind || line["kind"] == roundsKind)
                continue;
            const LedgerEntry& entry = account.entries.emplace_back(entryOf(line, i + 1));
            // Only the content counts here: another file at the same path may be private.
            if (entry.kind == Kind::MarkedPractice && content == contentName(data))
                account.practice = true;
            else if (entry.kind == Kind::Charge || entry.kind == Kind::MarkedPrivate)
                account.practice = false;
            account.everPractice = account.everPractice || entry.kind == Kind::MarkedPractice;
            account.holderLooked = account.holderLooked || entry.kind == Kind::HolderLooked;
        }
        if (next != nullptr)
            account.entries.push_back(*next);
        addUp(account);
        return account;
    }

private:
    static LedgerEntry entryOf(const QJsonObject& line, std::size_t number) {
        LedgerEntry entry{.id = static_cast<qint64>(number),
                          .kind = enumFromName<Kind>(kinds, line["kind"].toString()),
                          .time = line["time"].toString(),
                          .title = line["title"].toString(),
                          .amount = {line["epsilon"].toDouble(), line["delta"].toDouble()}};
        for (const QJsonValue plan : line["plans"].toArray())
            entry.plans.push_back(planFromJson(plan.toObject()));
        entry.shared = {line["study"].toString(), line["site"].toInt()};
        if (line.contains("trials"))
            entry.law = trialLawFromName(line["trials"].toString());
        return entry;
    }

    QString root(QString name) const {
        for (auto at = m_parents.find(name); at != m_parents.end() && at->second != name;
             at = m_parents.find(name))
            name = at->second;
        return name;
    }

    QString unite(const QStringList& names) {
        // The last name is a path if there is one, which keeps chains of edits short.
        QString account = root(names.value(names.size() - 1));
        for (const QString& name : names) {
            const QString other = root(name);
            m_parents[other] = account;
            m_caps[account] = lowerCap(m_caps[account], m_caps[other]);
        }
        return account;
    }

    std::map<QString, QString> m_parents;
    std::map<QString, std::optional<Budget>> m_caps;
    std::vector<std::pair<QString, QJsonObject>> m_lines;
};

QByteArray lineOf(const QStringList& names, const QString& kind, QJsonObject line = {}) {
    line["kind"] = kind;
    line["data"] = QJsonArray::fromStringList(names);
    line["time"] = QDateTime::currentDateTimeUtc().toString(Qt::ISODate);
    return QJsonDocument(line).toJson(QJsonDocument::Compact);
}

QByteArray lineOf(const QStringList& names, const LedgerEntry& entry) {
    QJsonObject line{{"title", entry.title}};
    if (entry.kind == Kind::Charge || entry.kind == Kind::Cap) {
        line["epsilon"] = entry.amount.epsilon;
        line["delta"] = entry.amount.delta;
    }
    if (entry.kind == Kind::Charge) {
        QJsonArray plans;
        for (const Plan& plan : entry.plans)
            plans << planToJson(plan);
        line["plans"] = plans;
        line["trials"] = trialLawName(entry.law);
    }
    if (!entry.shared.study.isEmpty()) {
        line["study"] = entry.shared.study;
        line["site"] = entry.shared.site;
    }
    return lineOf(names, enumName(kinds, entry.kind), line);
}

/// Appends the entry that `next` makes of the account as it stands, if it makes one.
void amend(const QString& file, const DataIdentity& data,
           const std::function<std::optional<LedgerEntry>(const Account&)>& next) {
    Journal journal(file, Journal::Access::Append);
    if (const auto entry = next(Book(journal).account(data)))
        journal.commit(lineOf(namesOf(data), *entry));
}

} // namespace

QString entryKindName(Kind kind) {
    return enumName(kinds, kind);
}

std::optional<Spending> Account::left() const {
    if (!cap)
        return std::nullopt;
    return Spending{std::max(0.0, cap->epsilon() - spent.epsilon),
                    std::max(0.0, cap->delta() - spent.delta)};
}

Spending Account::costOf(const Plan& plan) const {
    return costOf({&plan, 1}, {plan.budget().epsilon(), plan.budget().delta()});
}

Spending Account::costOf(std::span<const Plan> plans, Spending cost) const {
    const auto hasOtherUnit = [&](const LedgerEntry& entry) {
        return std::ranges::any_of(entry.plans, [&](const Plan& earlier) {
            return std::ranges::any_of(plans, [&](const Plan& plan) {
                return earlier.unit().personColumn != plan.unit().personColumn;
            });
        });
    };
    if (std::ranges::none_of(entries, hasOtherUnit))
        return cost;
    if (!std::ranges::all_of(plans, coversOneRecord))
        cost = raisedToRecord(cost);
    for (const LedgerEntry& entry : entries) {
        if (entry.raised || std::ranges::all_of(entry.plans, coversOneRecord))
            continue;
        const Spending raised = raisedToRecord(entry.amount);
        cost.epsilon += raised.epsilon - entry.amount.epsilon;
        cost.delta += raised.delta - entry.amount.delta;
    }
    return cost;
}

bool Account::affords(Spending cost) const {
    // Three runs at 0.1 must fit a cap of 0.3, although their sum in binary is above it.
    constexpr double rounding = 1 + 1e-12;
    return !cap || (spent.epsilon + cost.epsilon <= cap->epsilon() * rounding &&
                    spent.delta + cost.delta <= cap->delta() * rounding);
}

Ledger::Ledger() : Ledger(homeFolder() + "/ledger.sqlite") {}

Ledger::Ledger(QString file) : m_file(std::move(file)) {}

Account Ledger::account(const DataIdentity& data) const {
    Book book{Journal(m_file, Journal::Access::Read)};
    const QStringList names = namesOf(data);
    // Remembering a renamed or edited file keeps its history when the other change follows.
    if (book.knows(names.front()) != book.knows(names.back()))
        Journal(m_file, Journal::Access::Append).commit(lineOf(names, seenKind));
    return book.account(data);
}

QStringList Ledger::otherPaths(const QString& path) const {
    QStringList paths = Book(Journal(m_file, Journal::Access::Read)).pathsWith(pathPrefix + path);
    paths.removeAll(path);
    return paths;
}

Receipt Ledger::record(const DataIdentity& data, const LedgerEntry& entry) const {
    Budget(1, entry.amount.delta).requireFitForPrivateData();
    Journal journal(m_file, Journal::Access::Append);
    Book book(journal);
    const Account before = book.account(data);
    const Account after = book.account(data, &entry);
    if (const auto left = before.left(); left && !after.affords({}))
        throw Error(
            Error::Kind::OverBudget,
            phrase("This needs ε = %1 and δ = %2, but the data's cap leaves ε = %3 and δ = %4.",
                   after.spent.epsilon - before.spent.epsilon,
                   after.spent.delta - before.spent.delta, left->epsilon, left->delta),
            phrase("Ask for less, sample again from a saved model, or raise the cap. "
                   "Nothing was spent."));
    journal.commit(lineOf(namesOf(data), entry));
    return {static_cast<qint64>(journal.lines().size()), Book(journal).account(data)};
}

Receipt Ledger::charge(const DataIdentity& data, const QString& title,
                       const std::vector<Plan>& plans, double delta,
                       const SharedNoise& shared) const {
    Receipt receipt = record(
        data,
        {.title = title, .amount = composedCost(plans, delta), .plans = plans, .shared = shared});
    for (const Plan& plan : plans)
        receipt.clearances.push_back(Clearance(plan));
    return receipt;
}

Receipt Ledger::charge(const DataIdentity& data, const QString& title, const SearchPlan& search,
                       Budget total) const {
    expect(searchCost(search, total.delta()).epsilon <= total.epsilon(),
           "a search within its budget");
    LedgerEntry entry{.title = title,
                      .amount = {total.epsilon(), total.delta()},
                      .plans = {search.preparation},
                      .law = search.law};
    entry.plans.insert(entry.plans.end(), search.candidates.begin(), search.candidates.end());
    Receipt receipt = record(data, entry);
    NoiseSource noise;
    receipt.candidates = drawTrials(search, noise);
    receipt.clearances.push_back(Clearance(search.preparation));
    for (const std::size_t candidate : receipt.candidates)
        receipt.clearances.push_back(Clearance(search.candidates[candidate]));
    return receipt;
}

Receipt Ledger::chargeResumable(const DataIdentity& data, const QString& title, const Plan& plan,
                                const QByteArray& run) const {
    Clearance clearance = metered(data, run, plan, false);
    Receipt receipt = charge(data, title, std::vector{plan}, plan.budget().delta());
    Journal(m_file, Journal::Access::Append)
        .commit(lineOf(namesOf(data), roundsKind,
                       {{"run", QString::fromLatin1(run)}, {"entry", receipt.entry}}));
    receipt.clearances.clear();
    receipt.clearances.push_back(std::move(clearance));
    return receipt;
}

Receipt Ledger::resume(const DataIdentity& data, const QByteArray& run, const Plan& plan) const {
    Book book{Journal(m_file, Journal::Access::Read)};
    const QJsonObject state = book.roundsOf(data, run);
    Receipt receipt{.entry = state["entry"].toInteger(),
                    .account = book.account(data),
                    .usedRounds = static_cast<std::size_t>(state["taken"].toInteger())};
    const auto isItsCharge = [&](const LedgerEntry& entry) {
        return entry.id == receipt.entry && entry.plans.size() == 1 &&
               entry.plans[0].budget() == plan.budget() && entry.plans[0].unit() == plan.unit() &&
               entry.plans[0].sampledShare() == plan.sampledShare();
    };
    if (std::none_of(receipt.account.entries.begin(), receipt.account.entries.end(), isItsCharge))
        throw badInput(phrase("The ledger has no charge for this run on these records."),
                       phrase("Resume with the unchanged data and the ledger that the run began "
                              "with, or start a new run."));
    receipt.clearances.push_back(metered(data, run, plan, true));
    return receipt;
}

Clearance Ledger::metered(const DataIdentity& data, const QByteArray& run, const Plan& plan,
                          bool resumed) const {
    const auto isSampled = [](const PlanStep& s) { return s.kind == PlanStep::Kind::Sampled; };
    expect(std::count_if(plan.steps().begin(), plan.steps().end(), isSampled) == 1,
           "one sampled step in a resumable plan");
    struct Held {
        std::mutex mutex;
        QJsonObject state;
        std::size_t rounds = 0; ///< That this clearance and its parts may each take.
    };
    Clearance clearance(plan);
    clearance.m_resumed = resumed;
    clearance.m_meter = [file = m_file, data, run, held = std::make_shared<Held>()](
                            double rate, std::size_t rounds, std::size_t next) {
        const std::lock_guard lock(held->mutex);
        // Rounds add up to the charge only if they all have one rate, and so one noise.
        const auto requireSame = [&](const QJsonObject& state) {
            if (state.contains("rate") && (state["rate"].toDouble() != rate ||
                                           std::cmp_not_equal(state["of"].toInteger(), rounds)))
                throw badInput(phrase("The run's steps are not those that the ledger charged."),
                               phrase("Resume from an unchanged checkpoint, or start a new run."));
        };
        requireSame(held->state);
        if (next <= held->rounds)
            return;
        Journal journal(file, Journal::Access::Append);
        QJsonObject state = Book(journal).roundsOf(data, run);
        requireSame(state);
        const auto taken = static_cast<std::size_t>(state["taken"].toInteger());
        if (state.isEmpty() || taken >= rounds)
            throw Error(Error::Kind::OverBudget,
                        phrase("The run's paid steps were all taken, by another copy of it."),
                        phrase("Use that copy's result, or start a new run."));
        const std::size_t more = std::clamp<std::size_t>(rounds / reservations, 1, rounds - taken);
        state["rate"] = rate;
        state["of"] = static_cast<qint64>(rounds);
        state["taken"] = static_cast<qint64>(taken + more);
        journal.commit(lineOf(namesOf(data), roundsKind, state));
        held->state = state;
        held->rounds += more;
    };
    return clearance;
}

void Ledger::setCap(const DataIdentity& data, Budget cap) const {
    cap.requireFitForPrivateData();
    amend(m_file, data, [&](const Account& account) -> std::optional<LedgerEntry> {
        if (account.cap == cap)
            return std::nullopt;
        const QString title = !account.cap                        ? phrase("Cap set")
                              : lowerCap(account.cap, cap) == cap ? phrase("Cap lowered")
                                                                  : phrase("Cap raised");
        return LedgerEntry{
            .kind = Kind::Cap, .title = title, .amount = {cap.epsilon(), cap.delta()}};
    });
}

void Ledger::markPractice(const DataIdentity& data) const {
    amend(m_file, data, [](const Account& account) {
        const LedgerEntry entry{.kind = Kind::MarkedPractice, .title = phrase("Marked as public")};
        return account.practice ? std::nullopt : std::optional(entry);
    });
}

void Ledger::markPrivate(const DataIdentity& data) const {
    amend(m_file, data, [](const Account& account) {
        const LedgerEntry entry{.kind = Kind::MarkedPrivate, .title = phrase("Marked as private")};
        return account.practice ? std::optional(entry) : std::nullopt;
    });
}

void Ledger::join(const DataIdentity& first, const DataIdentity& second) const {
    const LedgerEntry entry{.kind = Kind::Joined,
                            .title = phrase("Joined with data about the same people")};
    Journal(m_file, Journal::Access::Append)
        .commit(lineOf(namesOf(first) + namesOf(second), entry));
}

void Ledger::noteHolderLooked(const DataIdentity& data) const {
    amend(m_file, data, [](const Account& account) {
        const LedgerEntry entry{.kind = Kind::HolderLooked,
                                .title = phrase("Compared with the real records")};
        const bool justNoted =
            !account.entries.empty() && account.entries.back().kind == entry.kind;
        return justNoted ? std::nullopt : std::optional(entry);
    });
}

} // namespace understudy
