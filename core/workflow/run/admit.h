#pragma once

// The one gate through which every run is checked and paid for.

#include "core/workflow/run/prepare.h"

namespace understudy {

/// Runs on one data set that are to be paid for as one entry.
struct Application {
    Source source;
    /// One for each of the bill's plans, or of its search's candidates. They share their
    /// declarations.
    std::vector<Prepared> runs;
    Bill bill;
    std::shared_ptr<const Dataset> test; ///< More of the private records, to test on; may be null.
    /// Others see whether this data takes part, so what the checks find wrong with its cells is
    /// only a note. Whom the guarantee is about must be settled all the same.
    bool isSiteOfStudy = false;
    std::optional<std::uint64_t> seed; ///< Of a practice site's noise, in place of its request's.

    static Application forRun(Source source, Prepared run);
};

/// Applications that passed every check, and are not paid for yet.
class Admission {
public:
    /// With their side inputs read.
    const std::vector<Application>& applications() const { return m_applications; }
    bool isPaid() const { return m_paid; }

    /// Charges all of them or none, and returns a receipt for each. Practice data is cleared for
    /// nothing, as often as is asked; private data only once.
    std::vector<Receipt> charge();

    /// For one site of a joint run: clears it again under its earlier charge, for what that has
    /// left. Throws BadInput if there was none.
    std::vector<Receipt> resume();
    /// Whether that site has paid for a run which ended before it released anything.
    bool hasUnusedCharge() const;

    /// `error`, saying that the charge stands if there was one.
    Error afterCharge(const Error& error) const;
    /// Does `work`, and passes whatever it throws through afterCharge().
    void whileSpending(const std::function<void()>& work) const;

    /// Gives a private run its id and the running total, and keeps its model beside the ledger.
    /// Call it before anything else is done with a run. `number` tells apart the runs of one
    /// charge.
    void deliver(Run& run, std::size_t number = 1) const;

private:
    friend Admission admit(std::vector<Application>, const Ledger&, const Progress&);

    Admission(std::vector<Application> applications, Ledger ledger)
        : m_applications(std::move(applications)), m_ledger(std::move(ledger)) {}

    std::vector<Application> m_applications;
    Ledger m_ledger;
    bool m_paid = false;
    QString m_runId;
};

/// The first check of admit(), for a page that shows its notes or its refusal ahead of time.
HolderOnly<QStringList> checkRecords(const Application& application, const Progress& progress);

/// Checks the records, reads the side inputs, checks the cap, and encodes images ahead. It spends
/// nothing, and throws BadInput or OverBudget for whatever stands in the way. What else it finds
/// goes to Progress::onHolderNotes. Several applications are the sites of one run.
Admission admit(std::vector<Application> applications, const Ledger& ledger,
                const Progress& progress);

} // namespace understudy
