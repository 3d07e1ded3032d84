#include "core/privacy/ledger/ledger.h"

#include "core/base/error.h"
#include "core/io/files.h"
#include "core/privacy/ledger/book.h"
#include "core/privacy/noise.h"

#include <QFileInfo>
#include <QUuid>

#include <algorithm>
#include <mutex>
#include <utility>

namespace understudy {
namespace {

using Access = Journal::Access;
using Kind = LedgerEntry::Kind;

/// A resumable run records this part of its rounds at a time, which an interruption may then lose.
constexpr std::size_t reservations = 40;

/// Appends the entry that `next` makes of the account as it stands, if it makes one.
void amend(const QString& file, const DataIdentity& data,
           const std::function<std::optional<LedgerEntry>(const Account&)>& next) {
    Book book(file, Access::Append);
    if (const auto entry = next(book.account(data))) {
        book.add(data, *entry);
        book.commit();
    }
}

/// Adds the bills' entries to the book. This is the one place where a cap refuses.
void enter(Book& book, const std::vector<Bill>& bills, const QString& runId) {
    for (const Bill& bill : bills) {
        LedgerEntry entry = bill.entry();
        entry.runId = runId;
        Budget(1, entry.recorded.delta).requireFitForPrivateData();
        if (const Quote quote = book.account(bill.data).quote(entry); !quote.fits)
            throw Error(Error::Kind::OverBudget,
                        bills.size() > 1
                            ? QFileInfo(bill.data.path).fileName() + ": " + quote.summary
                            : quote.summary,
                        phrase("Ask for less, sample again from a saved model, or raise the cap. "
                               "Nothing was spent."));
        const qint64 id = book.add(bill.data, entry);
        if (!bill.resumable.isEmpty())
            book.addRounds(bill.data,
                           {{"run", QString::fromLatin1(bill.resumable)}, {"entry", id}});
    }
}

void drawOnPool(const QString& file, const DataIdentity& data, const QByteArray& run,
                double share) {
    Book book(file, Access::Append);
    QJsonObject state = book.roundsOf(data, run);
    const double released = state["released"].toDouble() + share;
    if (state.isEmpty() || !(released <= 1 + 1e-9))
        throw Error(Error::Kind::OverBudget,
                    phrase("The study asks for more than its charge has left."),
                    phrase("Ask the coordinator to start it afresh, which is a new charge."));
    state["released"] = released;
    book.addRounds(data, state);
    book.commit();
}

} // namespace

Bill Bill::forRun(DataIdentity data, QString title, const Plan& plan) {
    return {.data = std::move(data),
            .title = std::move(title),
            .plans = {plan},
            .total = plan.budget()};
}

Guarantee Bill::guarantee() const {
    return search ? Guarantee::of(*search, total) : Guarantee::of(plans, total.delta());
}

LedgerEntry Bill::entry() const {
    LedgerEntry entry{.title = title, .recorded = guarantee(), .plans = plans, .shared = shared};
    if (search) {
        entry.law = search->law;
        entry.plans = search->candidates;
        entry.plans.insert(entry.plans.begin(), search->preparation);
    }
    return entry;
}

Ledger::Ledger() : Ledger(homeFolder() + "/ledger.sqlite") {}

Ledger::Ledger(QString file) : m_file(std::move(file)) {}

Account Ledger::account(const DataIdentity& data) const {
    if (const Book book(m_file, Access::Read); !book.hasNewsOf(data))
        return book.account(data);
    Book book(m_file, Access::Append);
    book.addNews(data);
    Account account = book.account(data);
    book.commit();
    return account;
}

QStringList Ledger::otherPaths(const QString& path) const {
    QStringList paths = Book(m_file, Access::Read).pathsWith(path);
    paths.removeAll(path);
    return paths;
}

std::vector<Account> Ledger::accountsOfRun(const QString& runId) const {
    return Book(m_file, Access::Read).accountsOfRun(runId);
}

void Ledger::requireRoom(const std::vector<Bill>& bills) const {
    Book book(m_file, Access::Read);
    enter(book, bills, {});
}

std::vector<Receipt> Ledger::charge(const std::vector<Bill>& bills) const {
    const QString runId = QUuid::createUuid().toString(QUuid::Id128);
    Book book(m_file, Access::Append);
    enter(book, bills, runId);
    std::vector<Receipt> receipts;
    for (const Bill& bill : bills) {
        Receipt& receipt = receipts.emplace_back(Receipt{runId, book.account(bill.data)});
        if (bill.search) {
            NoiseSource noise;
            receipt.candidates = drawTrials(*bill.search, noise);
            receipt.clearances.push_back(Clearance(bill.search->preparation));
            for (const std::size_t candidate : receipt.candidates)
                receipt.clearances.push_back(Clearance(bill.search->candidates[candidate]));
        } else if (!bill.resumable.isEmpty()) {
            expect(bill.plans.size() == 1, "one plan in a resumable run");
            receipt.clearances.push_back(metered(bill.data, bill.resumable, bill.plans[0], false));
        } else {
            for (const Plan& plan : bill.plans)
                receipt.clearances.push_back(Clearance(plan));
        }
    }
    book.commit();
    return receipts;
}

Receipt Ledger::resume(const DataIdentity& data, const QByteArray& run, const Plan& plan) const {
    const Book book(m_file, Access::Read);
    const QJsonObject state = book.roundsOf(data, run);
    Receipt receipt{.account = book.account(data),
                    .usedRounds = static_cast<std::size_t>(state["taken"].toInteger())};
    const auto charge =
        std::ranges::find_if(receipt.account.entries, [&](const LedgerEntry& entry) {
            if (entry.id != state["entry"].toInteger() || entry.plans.size() != 1)
                return false;
            // A sampled step clips each person's total, so it costs the same under any limit on
            // rows.
            const Plan& paid = entry.plans[0];
            return paid.budget() == plan.budget() && paid.accounting() == plan.accounting() &&
                   paid.sampledShare() == plan.sampledShare() &&
                   paid.thresholdDelta() <= plan.thresholdDelta() * (1 + 1e-9) &&
                   paid.unit().personColumn == plan.unit().personColumn &&
                   (paid.unit().hasOpenLimit() || paid.unit() == plan.unit());
        });
    if (charge == receipt.account.entries.end())
        throw badInput(phrase("The ledger has no charge for this run on these records."),
                       phrase("Resume with the unchanged data and the ledger that the run began "
                              "with, or start a new run."));
    receipt.runId = charge->runId;
    receipt.clearances.push_back(metered(data, run, plan, true));
    return receipt;
}

Clearance Ledger::metered(const DataIdentity& data, const QByteArray& run, const Plan& plan,
                          bool resumed) const {
    const auto isSampled = [](const PlanStep& s) { return s.kind == PlanStep::Kind::Sampled; };
    if (plan.sampledShare() == 0) {
        Clearance clearance(plan);
        clearance.m_poolMeter = [file = m_file, data, run](double share) {
            drawOnPool(file, data, run, share);
        };
        return clearance;
    }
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
        Book book(file, Access::Append);
        QJsonObject state = book.roundsOf(data, run);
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
        book.addRounds(data, state);
        book.commit();
        held->state = state;
        held->rounds += more;
    };
    return clearance;
}

std::optional<double> Ledger::releasedShare(const DataIdentity& data, const QByteArray& run) const {
    const QJsonObject state = Book(m_file, Access::Read).roundsOf(data, run);
    return state.isEmpty() ? std::nullopt : std::optional(state["released"].toDouble());
}

void Ledger::setCap(const DataIdentity& data, Budget cap, std::optional<CapRule> rule) const {
    cap.requireFitForPrivateData();
    amend(m_file, data, [&](const Account& account) -> std::optional<LedgerEntry> {
        const CapRule chosen = rule.value_or(account.rule);
        if (account.cap == cap && chosen == account.rule)
            return std::nullopt;
        if (chosen == CapRule::Renyi && account.summed.epsilon > 0)
            throw badInput(
                phrase(
                    "A Rényi cap must be fixed before the first run, and this data has had one."),
                phrase("Keep the cap, or set another with --cap-rule sum, under which its runs "
                       "count as ε = %1.",
                       spentText(account.summed.epsilon)));
        if (account.cap == cap && account.filter && account.summed.epsilon > 0)
            throw badInput(phrase("A cap cannot change its rule after a run."),
                           phrase("Keep it, or set another cap."));
        const QString title =
            chosen == CapRule::Renyi                 ? phrase("Cap set, with a Rényi filter")
            : !account.cap || chosen != account.rule ? phrase("Cap set")
            : cap.epsilon() <= account.cap->epsilon() && cap.delta() <= account.cap->delta()
                ? phrase("Cap lowered")
                : phrase("Cap raised");
        return LedgerEntry{.kind = Kind::Cap,
                           .title = title,
                           .recorded = {cap.epsilon(), cap.delta()},
                           .rule = chosen};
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
    Book book(m_file, Access::Append);
    book.add(first, entry, &second);
    book.commit();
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
