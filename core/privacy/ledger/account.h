#pragma once

#include "core/privacy/accounting/composition.h"
#include "core/privacy/ledger/cap_filter.h"

#include <QStringList>

namespace understudy {

/// Marks the charge of one site in a study whose sites share their noise. Such charges do not
/// compose, so an account that comes to hold several of them pays the bound for a group.
struct SharedNoise {
    QString study; ///< Empty for any other charge.
    int site = 0;
};

/// How charges add up against a cap.
enum class CapRule {
    Sum,   ///< Their ε and δ add.
    Renyi, ///< See CapFilter.
};

/// "sum" and "renyi".
QStringList capRuleNames();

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
    Spending recorded; ///< As it was written.
    Spending amount;   ///< As it counts beside the account's other entries.
    /// For a charge: the runs that it paid for. For a search, its preparation and its candidates.
    std::vector<Plan> plans;
    TrialLaw law = TrialLaw::EachOnce;
    /// The charge was for a person, the account's total is for a record, and `amount` was raised to
    /// hold for one.
    bool raised = false;
    SharedNoise shared;
    /// The random name by which a charge's models find it again; empty in a ledger of version 1.
    QString runId;
    CapRule rule = CapRule::Sum; ///< Of a cap.
};

/// "charge", "cap" and so on, as the ledger and JSON output spell them.
QStringList entryKindNames();

/// What one more charge would do to an account.
struct Quote {
    /// More than the charge's own amount when its unit is not that of the other entries, so that it
    /// or they must be raised to hold for a record.
    Spending added;
    bool raised = false;
    bool fits = true; ///< Under the cap.
    /// In a sentence or two: what is spent, for which unit, and what the cap then leaves.
    QString summary;
};

/// Everything that the ledger knows about some people's data.
struct Account {
    static constexpr double defaultCapDelta = 1e-5;

    std::vector<LedgerEntry> entries; ///< Oldest first.
    QStringList paths;                ///< The files that share this budget.
    std::optional<Budget> cap;
    /// What holds for all charges together: the sum of their ε and δ, or else the cap that a filter
    /// has kept them within.
    Spending spent;
    bool practice = false; ///< These very records are marked as public, and were not charged since.
    bool everPractice = false;
    bool holderLooked = false;
    /// The person column that every charge used. Empty when any charge was for a record or for
    /// another column, since `spent` then holds for one record only.
    QString personColumn;

    Spending summed;             ///< The plain sum, also under a filter.
    CapRule rule = CapRule::Sum; ///< As the cap was set.
    /// With the charges so far. Empty unless it was fixed before the first, and has admitted them
    /// all.
    std::optional<CapFilter> filter;

    /// Works out each entry's `amount`, the unit and the total from what was recorded.
    void addUp();

    Unit unit() const { return {personColumn}; }
    /// What the cap leaves; empty without a cap. Under a filter, it is the ε of the largest run
    /// that would fit, and the δ that runs may still set aside.
    std::optional<Spending> left() const;
    /// Whether these charges would fit, one after another.
    bool affords(const std::vector<LedgerEntry>& charges) const;

    /// How many more charges like this one the cap has room for; empty without a cap.
    std::optional<std::size_t> roomFor(LedgerEntry charge) const;
    /// That for the latest charge, in a sentence; empty without a cap or a charge.
    QString describeRoom() const;
    Quote quote(const LedgerEntry& charge) const;

    /// The δ of a run of this ε whose holder has not chosen one. It is the usual δ, or as large a
    /// part of the δ that the cap leaves as of its ε, so that δ never runs out first.
    double deltaFor(double epsilon) const;
    /// A cap of this ε whose holder has not chosen its δ, which then leaves room beside earlier
    /// runs.
    Budget capFor(double epsilon) const;
};

} // namespace understudy
