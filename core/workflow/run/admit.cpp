#include "core/workflow/run/admit.h"

#include "core/base/packing.h"
#include "core/privacy/ledger/sketch.h"
#include "core/privacy/noise.h"
#include "core/workflow/linked/linked_checks.h"
#include "core/workflow/linked/linked_people.h"
#include "core/workflow/linked/linked_source.h"
#include "core/workflow/run/checkpoint.h"
#include "core/workflow/run/kept_models.h"
#include "core/workflow/run/run_analyses.h"
#include "core/workflow/run/run_forecast.h"
#include "core/workflow/sources/embedding.h"
#include "core/workflow/sources/inspect.h"
#include "core/workflow/sources/people.h"
#include "core/workflow/sources/preparation.h"

#include <QCryptographicHash>

namespace understudy {
namespace {

/// Without its groups.
Schema filterOf(Schema schema) {
    for (ColumnSpec& spec : schema.columns)
        spec.groups.clear();
    return schema;
}

/// The ledger knows images by their pixels alone. Their classes and people therefore enter the name
/// of a run, so that it cannot go on with others.
QByteArray nameInLedger(const QByteArray& token, const Dataset& data) {
    if (token.isEmpty() || data.kind != DataKind::Images)
        return token;
    QCryptographicHash hash(QCryptographicHash::Sha256);
    hash.addData(token);
    for (std::size_t record = 0; record < data.size; ++record) {
        const std::span<const std::uint8_t> pixels =
            data.pictures.empty() ? data.pixels.row(record) : data.pictures[record].pixels;
        hash.addData(QByteArrayView(pixels.data(), std::ssize(pixels)));
        for (const TextColumn& column : data.columns) {
            const std::string_view cell = column.cell(record);
            hash.addData(QByteArray::number(cell.size()) + ':');
            hash.addData(QByteArrayView(cell.data(), std::ssize(cell)));
        }
    }
    return hash.result().toHex();
}

bool resumes(const Application& application) {
    const RunSegment* segment = application.runs.front().segment;
    return segment != nullptr && segment->resumes();
}

/// The bills of the private data that is not paid for already.
std::vector<Bill> billsOf(const std::vector<Application>& applications) {
    std::vector<Bill> bills;
    for (const Application& application : applications) {
        if (!application.source.practice && !resumes(application))
            bills.push_back(application.bill);
    }
    return bills;
}

std::optional<double> releasedShareOf(const Application& site, const Ledger& ledger) {
    if (!site.isSiteOfStudy || site.source.practice || site.bill.resumable.isEmpty())
        return std::nullopt;
    return ledger.releasedShare(site.bill.data, site.bill.resumable);
}

void requireSeparateSites(const Application& one, const Source& other, const Ledger& ledger) {
    const Source& source = one.source;
    const Account account = ledger.account(source.identity);
    const bool joined =
        account.paths.contains(other.identity.path) &&
        std::ranges::count(account.entries, LedgerEntry::Kind::Joined, &LedgerEntry::kind) > 0;
    if (joined || source.identity.fingerprint == other.identity.fingerprint)
        throw badInput(phrase("%1 and %2 have the same records, or share a budget in the ledger, "
                              "so they cannot be two sites.",
                              other.name, source.name),
                       phrase("Give each site a file about its own people."));
    const Request& request = one.runs.front().request;
    if (source.practice || !request.sites.differentPeople)
        return;
    if (request.unit.isPerson() &&
        sharePeople(*source.data, *other.data, request.unit.personColumn))
        throw badInput(
            phrase("%1 and %2 share ids in \"%3\", so they are not about different people.",
                   other.name, source.name, request.unit.personColumn),
            phrase("Leave out --different-people. If the sites only number their people alike, put "
                   "the site's name before each id."));
    if (shareRecords(*source.identity.records, *other.identity.records))
        throw badInput(phrase("%1 and %2 share records, so they are not about different people.",
                              other.name, source.name),
                       phrase("Keep each person in one file, or leave out --different-people."));
}

Receipt clearForPractice(const Application& application) {
    const Bill& bill = application.bill;
    Receipt receipt;
    if (!bill.search) {
        for (const Prepared& run : application.runs)
            receipt.clearances.push_back(Clearance::forPractice(
                run.plan, application.seed ? application.seed : run.request.seed));
        return receipt;
    }
    // The curator's key comes from the seed itself, so the trials are drawn with another.
    const std::optional<std::uint64_t> seed = application.runs.front().request.seed;
    NoiseSource noise(seed ? std::optional(~*seed) : std::nullopt);
    receipt.candidates = drawTrials(*bill.search, noise);
    receipt.clearances.push_back(Clearance::forPractice(bill.search->preparation, seed));
    for (const std::size_t candidate : receipt.candidates)
        receipt.clearances.push_back(Clearance::forPractice(bill.search->candidates[candidate]));
    return receipt;
}

} // namespace

Application Application::forRun(Source source, Prepared run) {
    if (!run.tables.empty())
        source = withLinks(std::move(source), run.request.links);
    Bill bill = Bill::forRun(source.identity,
                             run.request.estimatesOnly ? "ask" : run.request.method, run.plan);
    if (run.segment != nullptr)
        bill.resumable = nameInLedger(run.segment->token(), *source.data);
    return {std::move(source), {std::move(run)}, std::move(bill)};
}

HolderOnly<QStringList> checkRecords(const Application& application, const Progress& progress) {
    const Source& source = application.source;
    const Prepared& first = application.runs.front();
    Request ofPeople = first.request;
    if (const Links& links = first.request.links; !links.empty()) {
        ofPeople.schema = links.table(links.person).schema;
        ofPeople.rowsAreUnit = true;
        if (!source.practice)
            requireWholePeople(source, links, progress);
    }
    if (!source.practice)
        requirePeopleProtected(*source.data, ofPeople, progress);
    // People can stand out among the records that the filter keeps, and not among all.
    if (!source.practice && !ofPeople.schema.keep.isEmpty())
        requirePeopleProtected(*preparedData(source.data, filterOf(ofPeople.schema)), ofPeople,
                               progress);
    QStringList notes;
    try {
        notes = (first.tables.empty() ? preflight(source, first.request, progress)
                                      : preflightLinked(source, first, progress))
                    .showToHolder();
    } catch (const Error& error) {
        if (!application.isSiteOfStudy || error.kind() != Error::Kind::BadInput)
            throw;
        notes << error.message();
    }
    if (const QString lost = lostHistories(first); !lost.isEmpty())
        notes << lost;
    // A sweep's small ε are there to be seen, and a practice run costs nothing to try.
    if (application.runs.size() > 1 || source.practice) {
        // An analysis that cannot be fitted is refused all the same.
        const auto analysed = std::ranges::find_if(application.runs, [](const Prepared& run) {
            return !namedAnalysesOf(run.request).empty();
        });
        if (analysed != application.runs.end())
            (void)forecastAnalyses(source, *analysed, progress);
        return HolderOnly(notes);
    }
    const RunForecast ahead = forecastRun(source, first, progress).showToHolder();
    notes << describeLosses(ahead.losses);
    for (const AnalysisForecast& analysis : ahead.analyses)
        notes << analysis.sentence();
    if (!ahead.objection.isEmpty() && !first.request.force && !application.isSiteOfStudy)
        throw badInput(ahead.objection,
                       phrase("Raise ε, declare values and bounds in a schema, or drop columns; "
                              "`synth --dry-run` lists what would be lost. --force runs it all the "
                              "same. Nothing was spent."));
    if (!ahead.objection.isEmpty())
        notes << ahead.objection;
    return HolderOnly(notes);
}

Admission admit(std::vector<Application> applications, const Ledger& ledger,
                const Progress& progress) {
    const Progress checking = progress.part(0, 0);
    for (std::size_t i = 0; i < applications.size(); ++i) {
        Application& application = applications[i];
        if (!resumes(application)) {
            const QStringList notes = checkRecords(application, checking).showToHolder();
            if (progress.onHolderNotes)
                progress.onHolderNotes(notes);
            for (std::size_t other = 0; other < i; ++other)
                requireSeparateSites(application, applications[other].source, ledger);
        }
        if (const Links& links = application.runs.front().request.links;
            !links.empty() && !application.source.practice)
            requirePublicTables(application.source, links, ledger);
        SideReader reader(application.source, ledger, application.test);
        for (Prepared& run : application.runs)
            readSideInputs(run, reader, checking);
    }
    // A site that may rejoin needs no room. If its study starts afresh, the charge checks that.
    if (const std::vector<Bill> bills = billsOf(applications);
        !bills.empty() && !releasedShareOf(applications.front(), ledger))
        ledger.requireRoom(bills);
    for (const Application& application : applications) {
        QStringList encoders;
        for (const Prepared& run : application.runs)
            encoders << encoderOf(run.setting.options);
        encodeAhead(application.source, encoders, progress);
    }
    progress.checkpoint();
    return {std::move(applications), ledger};
}

std::vector<Receipt> Admission::charge() {
    expect(!m_paid, "one charge for one admission");
    std::vector<Receipt> receipts;
    if (const std::vector<Bill> bills = billsOf(m_applications); !bills.empty()) {
        expect(bills.size() == m_applications.size(), "sites that are all private");
        receipts = m_ledger.charge(bills);
    } else {
        for (const Application& one : m_applications) {
            if (one.source.practice) {
                receipts.push_back(clearForPractice(one));
                continue;
            }
            receipts.push_back(
                m_ledger.resume(one.bill.data, one.bill.resumable, one.bill.plans.front()));
            one.runs.front().segment->noteUsedRounds(receipts.back().usedRounds);
        }
    }
    m_paid = !m_applications.front().source.practice;
    m_runId = receipts.front().runId;
    return receipts;
}

bool Admission::hasUnusedCharge() const {
    return releasedShareOf(m_applications.front(), m_ledger) == 0.0;
}

std::vector<Receipt> Admission::resume() {
    const Application& site = m_applications.front();
    if (site.source.practice)
        return charge();
    expect(!m_paid, "one clearance for one admission");
    requireSound(site.isSiteOfStudy && !site.bill.resumable.isEmpty());
    std::vector<Receipt> receipts;
    receipts.push_back(
        m_ledger.resume(site.bill.data, site.bill.resumable, site.bill.plans.front()));
    m_paid = true;
    return receipts;
}

Error Admission::afterCharge(const Error& error) const {
    if (!m_paid)
        return error;
    const QString spent = phrase("The charge of %1 stays spent.",
                                 m_applications.front().bill.guarantee().shortText());
    return {error.kind(), error.cause(), (error.remedy() + ' ' + spent).trimmed()};
}

void Admission::whileSpending(const std::function<void()>& work) const {
    try {
        work();
    } catch (...) {
        throw afterCharge(currentError());
    }
}

void Admission::deliver(Run& run, std::size_t number) const {
    if (!m_paid)
        return;
    run.statement.runId = m_runId;
    restateTotal(run.statement, m_ledger);
    keepModel(run, m_ledger, number);
}

} // namespace understudy
