#pragma once

#include "core/privacy/clearance.h"
#include "core/privacy/guarantee.h"
#include "core/privacy/ledger/identity.h"

namespace understudy {

/// What is to be charged to one data set as one entry.
struct Bill {
    DataIdentity data;
    QString title;
    /// Runs that are planned together cost their tight composition at the δ of `total`, and a
    /// single one costs its own budget. Empty for a search.
    std::vector<Plan> plans;
    std::optional<SearchPlan> search; ///< It costs `total`, which must cover its searchCost().
    Budget total{1};
    SharedNoise shared;
    /// Names a run of one plan with one sampled step that may be interrupted. The ledger then
    /// records that step's rounds, a few at a time and before the curator takes them. For a plan of
    /// pooled steps at a site, it records the share of the pool that is released.
    QByteArray resumable;

    static Bill forRun(DataIdentity data, QString title, const Plan& plan);

    Guarantee guarantee() const;
    /// The entry that it would make.
    LedgerEntry entry() const;
};

/// What the ledger grants for a charge.
struct Receipt {
    QString runId;   ///< See LedgerEntry::runId; empty for practice data.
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
    /// The user's ledger, in homeFolder().
    Ledger();
    explicit Ledger(QString file);

    const QString& file() const { return m_file; }

    Account account(const DataIdentity& data) const;

    /// The other paths at which the data that once lay at `path`, or data joined to it, was seen.
    QStringList otherPaths(const QString& path) const;

    /// The accounts that were charged for a run; none if this ledger did not record it.
    std::vector<Account> accountsOfRun(const QString& runId) const;

    /// Throws OverBudget when the bills together would pass a cap. It records nothing.
    void requireRoom(const std::vector<Bill>& bills) const;
    /// Records all the bills under one run id, or throws as requireRoom() does and records none.
    std::vector<Receipt> charge(const std::vector<Bill>& bills) const;
    /// Clears a resumable plan again at no cost, for the rounds that are left and for nothing else.
    /// All who resume one run draw on one count. Throws BadInput unless these very records were
    /// charged for that run and plan.
    Receipt resume(const DataIdentity& data, const QByteArray& run, const Plan& plan) const;

    /// The share of its pool that a resumable run of pooled steps has released of these very
    /// records; empty if they were never charged for it.
    std::optional<double> releasedShare(const DataIdentity& data, const QByteArray& run) const;

    /// Without a `rule`, the cap keeps the one that it has. Throws BadInput for a new filter after
    /// a charge.
    void setCap(const DataIdentity& data, Budget cap, std::optional<CapRule> rule = {}) const;
    /// Records that the data is public. It erases nothing.
    void markPractice(const DataIdentity& data) const;
    /// Takes that back, so that runs are charged again.
    void markPrivate(const DataIdentity& data) const;
    /// Puts two data sets about the same people under one budget, with the lower of their caps.
    void join(const DataIdentity& first, const DataIdentity& second) const;
    /// Records that the holder saw results computed from the real records without noise.
    void noteHolderLooked(const DataIdentity& data) const;

private:
    Clearance metered(const DataIdentity& data, const QByteArray& run, const Plan& plan,
                      bool resumed) const;

    QString m_file;
};

} // namespace understudy
