#pragma once

#include "core/privacy/clearance.h"
#include "core/privacy/composition.h"
#include "core/privacy/identity.h"

#include <QStringList>

#include <span>

namespace understudy {

/// Marks the charge of one site in a study whose sites share their noise. Such charges do not
/// compose, so an account that comes to hold several of them pays the bound for a group.
struct SharedNoise {
    QString study; ///< Empty for any other charge.
    int site = 0;
};

/// A line of a data set's history.
struct LedgerEntry {
    enum class Kind {
        Charge,         ///< A run, or a sweep or search planned as a whole.
        Cap,            ///< The cap was set to `amount`.
        MarkedPractice, ///< The data was declared public.
        MarkedPrivate,  ///< That was taken back.
        Joined,         ///< Another data set's history was joined to this one.
        HolderLooked,   ///< The holder saw a comparison with the real records.
    };

    qint64 id = 0;
    Kind kind = Kind::Charge;
    QString time; ///< ISO 8601, in UTC.
    QString title;
    Spending amount;
    /// For a charge: the runs that it paid for. For a search, its preparation and its candidates.
    std::vector<Plan> plans;
    TrialLaw law = TrialLaw::EachOnce;
    /// The charge was for a person, the account's total is for a record, and `amount` was raised to
    /// hold for one.
    bool raised = false;
    SharedNoise shared;
};

/// "charge", "cap" and so on, as the ledger and JSON output spell it.
QString entryKindName(LedgerEntry::Kind kind);

/// Everything that the ledger knows about some people's data.
struct Account {
    std::vector<LedgerEntry> entries; ///< Oldest first.
    QStringList paths;                ///< The files that share this budget.
    std::optional<Budget> cap;
    Spending spent;
    bool practice = false; ///< These very records are marked as public, and were not charged since.
    bool everPractice = false;
    bool holderLooked = false;
    /// The person column that every charge used. Empty when any charge was for a record or for
    /// another column, since `spent` then holds for one record only.
    QString personColumn;

    /// What the cap leaves; empty without a cap.
    std::optional<Spending> left() const;
    bool affords(Spending cost) const;
    /// What a run would add to `spent`. That is more than its budget when its unit is not that of
    /// the other entries, and its own or earlier ones must be raised to hold for a record.
    Spending costOf(const Plan& plan) const;
    /// The same for plans that are charged as one entry of `cost`.
    Spending costOf(std::span<const Plan> plans, Spending cost) const;
};

/// What the ledger grants for a charge.
struct Receipt {
    qint64 entry = 0;
    Account account; ///< With the new entry.
    /// One for each plan. For a search: the preparation's, then one for each trial.
    std::vector<Clearance> clearances;
    /// For a search, the candidate of each trial. With a random law, they and their number are
    /// secret.
    std::vector<std::size_t> candidates;
    /// For a resumed run, the rounds of its sampled step that are taken or lost.
    std::size_t usedRounds = 0;
};

/// The persistent record of what each data set has spent: one SQLite file for each user.
///
/// Each call is one transaction that is on disk before it returns, so any number of threads and
/// processes may share the file. Nothing is ever refunded. A file that is damaged, or comes from a
/// newer version, makes every call throw and is left as it is.
class Ledger {
public:
    static constexpr double defaultCapDelta = 1e-5;

    /// The user's ledger, in homeFolder().
    Ledger();
    explicit Ledger(QString file);

    const QString& file() const { return m_file; }

    Account account(const DataIdentity& data) const;

    /// The other paths at which the data that once lay at `path`, or data joined to it, was seen.
    QStringList otherPaths(const QString& path) const;

    /// Records one entry for runs that are planned together, at the cost of their tight
    /// composition at `delta`; a single plan costs its own budget. Throws OverBudget, and records
    /// nothing, when that would pass the cap.
    Receipt charge(const DataIdentity& data, const QString& title, const std::vector<Plan>& plans,
                   double delta, const SharedNoise& shared = {}) const;

    /// Records a search at `total`, which must cover its searchCost(), and then draws its trials.
    Receipt charge(const DataIdentity& data, const QString& title, const SearchPlan& search,
                   Budget total) const;

    /// Charges a plan with one sampled step, for a run that may be interrupted. The ledger records
    /// that step's rounds under the name `run`, a few at a time and before the curator takes them.
    Receipt chargeResumable(const DataIdentity& data, const QString& title, const Plan& plan,
                            const QByteArray& run) const;
    /// Clears such a plan again at no cost, for the rounds that are left and for nothing else. All
    /// who resume one run draw on one count. Throws BadInput unless these very records were charged
    /// for that run and plan.
    Receipt resume(const DataIdentity& data, const QByteArray& run, const Plan& plan) const;

    void setCap(const DataIdentity& data, Budget cap) const;
    /// Records that the data is public. It erases nothing.
    void markPractice(const DataIdentity& data) const;
    /// Takes that back, so that runs are charged again.
    void markPrivate(const DataIdentity& data) const;
    /// Puts two data sets about the same people under one budget, with the lower of their caps.
    void join(const DataIdentity& first, const DataIdentity& second) const;
    /// Records that the holder saw results computed from the real records without noise.
    void noteHolderLooked(const DataIdentity& data) const;

private:
    /// Appends a charge, unless it would pass the cap.
    Receipt record(const DataIdentity& data, const LedgerEntry& entry) const;
    Clearance metered(const DataIdentity& data, const QByteArray& run, const Plan& plan,
                      bool resumed) const;

    QString m_file;
};

} // namespace understudy
