#include "app/gui/tradeoff/tradeoff_page.h"

#include "app/gui/generate/train_dialog.h"
#include "app/gui/tradeoff/sweep_form.h"
#include "app/gui/tradeoff/sweep_results_view.h"
#include "core/io/files.h"
#include "core/privacy/accounting/interpretation.h"
#include "core/workflow/experiments/kept_scores.h"
#include "widgets/notice.h"
#include "widgets/parts.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QDateTime>
#include <QPushButton>

#include <algorithm>

namespace understudy {

TradeoffPage::TradeoffPage(Session& session)
    : Page(session, "tradeoff", tr("Trade-off"),
           tr("See what each ε buys, and pick a point. A test share is set aside to score the "
              "runs."),
           Needs::OneTable),
      m_planning(new Job(session.jobs(), JobRunner::Lane::Quick, this)),
      m_running(new Job(session.jobs(), JobRunner::Lane::Long, this)),
      m_recalling(addJob(JobRunner::Lane::Quick)),
      m_kept(new QComboBox),
      m_form(new SweepForm(session)),
      m_view(new SweepResultsView(session.jobs())),
      m_cost(new Notice),
      m_save(new QPushButton(tr("Save as ta&ble…"))),
      m_start(primaryButton({})),
      m_cancel(new QPushButton(tr("&Cancel"))),
      m_resume(new QPushButton(tr("Res&ume"))) {
    addToHeader(holderOnlyMark());
    addToHeader(m_kept);
    addToHeader(m_save);
    m_kept->setObjectName("keptSweeps");
    m_kept->setAccessibleName(tr("Sweeps that were paid for"));
    m_kept->setPlaceholderText(tr("Sweeps that were paid for"));
    m_kept->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    QWidget* form = scrolling(m_form);
    form->setFixedWidth(22 * fontMetrics().height() * 3 / 4);
    auto* columns = new QHBoxLayout;
    columns->addWidget(form);
    columns->addWidget(m_view, 1);
    body()->addLayout(columns, 1);
    body()->addLayout(makeFooter());

    refreshOn({&Session::sourceChanged, &Session::requestChanged, &Session::accountChanged,
               &Session::runsChanged});
    connect(m_form, &SweepForm::edited, this, [this] {
        m_isAsking = true;
        plan();
    });
    connect(m_kept, &QComboBox::activated, this, &TradeoffPage::recall);
    connect(&session, &Session::sourceChanged, this, &TradeoffPage::forgetOtherData);
    connect(m_view, &SweepResultsView::exportRequested, this, &TradeoffPage::exportRun);
    connect(m_planning, &Job::failed, m_cost, &Notice::setError);
    connect(m_running, &Job::runningChanged, this, &TradeoffPage::showState);
    connect(m_running, &Job::failed, this, [this](const Error& error) {
        showEnd();
        if (error.kind() != Error::Kind::Cancelled)
            notice()->setError(error);
    });
    // The button must never spend on what an earlier state of the session described.
    for (const auto change : {&Session::sourceChanged, &Session::requestChanged}) {
        connect(&session, change, this, [this] {
            m_planning->discard();
            m_planned.reset();
            showState();
        });
    }
    showState();
}

QLayout* TradeoffPage::makeFooter() {
    m_cost->setObjectName("cost");
    m_start->setObjectName("run");
    m_cancel->setObjectName("cancel");
    m_resume->setObjectName("resume");
    connect(m_save, &QPushButton::clicked, this, &TradeoffPage::saveTable);
    connect(m_start, &QPushButton::clicked, this, &TradeoffPage::start);
    connect(m_cancel, &QPushButton::clicked, m_running, &Job::cancel);
    connect(m_resume, &QPushButton::clicked, this, &TradeoffPage::resume);
    auto* footer = new QHBoxLayout;
    footer->addWidget(m_cost, 1);
    for (QPushButton* button : {m_cancel, m_resume, m_start})
        footer->addWidget(button);
    return footer;
}

void TradeoffPage::refresh() {
    m_form->refresh();
    plan();
    offerKept();
    if (!m_sweep && !m_view->results().reference && !m_recalling->isRunning() && !m_charges.empty())
        recall(0);
}

void TradeoffPage::offerKept() {
    m_charges = keptSweeps(session().account(), session().source()->identity, Ledger());
    m_kept->clear();
    for (const LedgerEntry& charge : m_charges) {
        const QDateTime time = QDateTime::fromString(charge.time, Qt::ISODate).toLocalTime();
        m_kept->addItem(
            tr("%1, %2").arg(charge.title, QLocale().toString(time, QLocale::ShortFormat)),
            charge.runId);
    }
    const std::vector<SweepPoint>& points = m_view->results().points;
    const auto paid =
        std::ranges::find_if(points, [](const SweepPoint& point) { return point.run.has_value(); });
    m_kept->setCurrentIndex(
        paid == points.end() ? -1 : m_kept->findData(paid->run.value_or(Run()).statement.runId));
    m_kept->setVisible(!m_charges.empty());
}

void TradeoffPage::recall(int index) {
    m_recalling->start(
        tr("Reading a kept sweep"),
        [charge = m_charges.at(index), data = session().source()->identity](const JobContext& job) {
            return keptSweep(charge, data, Ledger(), job.progress);
        },
        [this, index](SweepResults results) {
            for (SweepPoint& point : results.points) {
                if (point.run)
                    point.run->statement.dataName = session().source()->name;
            }
            m_location = session().source()->location;
            m_isAsking = false;
            m_view->clear();
            m_view->setResults(results);
            m_kept->setCurrentIndex(index);
            if (!results.isComplete())
                notice()->setMessage(Notice::Kind::Information,
                                     tr("This sweep was stopped after %1 of its %2 runs.")
                                         .arg(results.points.size())
                                         .arg(results.planned));
            showState();
        });
}

void TradeoffPage::forgetOtherData() {
    m_recalling->discard();
    const bool isResumable = m_sweep && (m_running->isRunning() ||
                                         (m_sweep->isPaid() && !m_sweep->results().isComplete()));
    if (isResumable ||
        (session().source() != nullptr && session().source()->location == m_location))
        return;
    m_sweep.reset();
    m_view->clear();
    session().setHoldsPrivateSweep(false);
}

void TradeoffPage::plan() {
    m_planning->discard();
    m_planned.reset();
    showState();
    try {
        const SweepOrder order = m_form->order();
        m_plannedLocation = order.isRehearsal() ? QString() : order.source.location;
        m_planning->start(
            tr("Planning the sweep"),
            [order](const JobContext& job) { return order.plan(job.progress); },
            [this](std::shared_ptr<Sweep> sweep) {
                m_planned = std::move(sweep);
                showState();
            });
    } catch (...) {
        m_cost->setError(currentError());
    }
}

void TradeoffPage::showState() {
    const bool running = m_running->isRunning();
    m_form->setEnabled(!running);
    m_kept->setEnabled(!running);
    m_cancel->setVisible(running);
    m_resume->setVisible(!running && m_sweep && !m_sweep->results().isComplete() &&
                         m_sweep->results().reference);
    m_save->setEnabled(!m_view->results().points.empty());
    m_start->setEnabled(false);
    m_start->setText(tr("&Run the sweep"));
    if (!m_planned)
        return;
    const SweepResults& next = m_planned->results();
    const Quote quote = m_planned->quote(next.estimate ? Account() : session().account());
    const bool affordable = quote.fits;
    const QString cost = describeCost(next, quote);
    const SweepResults& shown = m_view->results();
    if (!affordable && (running || (!m_isAsking && shown.reference && !shown.estimate))) {
        // Nobody has asked for a second sweep, so its price is no problem yet.
        m_cost->setMessage(Notice::Kind::Information,
                           tr("This sweep is paid for, and exporting a run costs nothing more. The "
                              "cap leaves too little for another like it."));
    } else if (!affordable) {
        m_cost->setMessage(Notice::Kind::Problem, tr("%1 Choose fewer or smaller values "
                                                     "of ε, or rehearse for free.")
                                                      .arg(cost));
    } else if (next.estimate) {
        m_cost->setMessage(Notice::Kind::Information, cost);
    } else {
        m_cost->setMessage(Notice::Kind::Warning,
                           tr("%1 Whichever run you export states that ε.").arg(cost));
    }
    m_start->setText(next.estimate
                         ? tr("&Run for free")
                         : tr("Spend ε = %1 and run").arg(spentText(quote.added.epsilon)));
    m_start->setEnabled(affordable && !running);
}

void TradeoffPage::start() {
    if (m_sweep && m_sweep->isPaid() && !m_sweep->results().isComplete() &&
        !confirm(this, tr("Give up the unfinished sweep?"),
                 tr("Its remaining runs are paid for, and Resume would finish them at no cost."),
                 tr("Give it up")))
        return;
    if (!m_planned)
        return;
    m_sweep = std::exchange(m_planned, nullptr);
    m_sweepLocation = m_plannedLocation;
    session().setHoldsPrivateSweep(session().isPrivate());
    m_isAsking = false;
    m_form->keepEpsilons();
    resume();
}

void TradeoffPage::resume() {
    notice()->clear();
    m_recalling->discard();
    // A kept sweep may be on show in place of this one.
    m_location = m_sweepLocation;
    m_view->clear();
    m_view->setResults(m_sweep->results());
    m_running->start(
        tr("Running the sweep"),
        [this, sweep = m_sweep](const JobContext& job) {
            sweep->run(Ledger(), job.progress, [&](const SweepResults& results) {
                job.post([this, results] { showResults(results); });
            });
            return true;
        },
        [this](bool) { showEnd(); });
}

void TradeoffPage::showResults(const SweepResults& results) {
    const std::size_t known = m_view->results().points.size();
    m_view->setResults(results);
    // Paid runs join the session's list at once, where closing the window or a project keeps them.
    for (std::size_t index = known; index < results.points.size() && !results.estimate; ++index) {
        if (const std::optional<Run>& run = results.points[index].run)
            session().addRun({*run, m_location, tr("Part of a sweep")});
    }
    showState();
}

void TradeoffPage::showEnd() {
    const SweepResults& results = m_sweep->results();
    showResults(results);
    invalidate();
    const auto failed = std::ranges::count(results.points, nullptr, &SweepPoint::evaluation);
    if (!results.isComplete() && results.reference) {
        notice()->setMessage(Notice::Kind::Information,
                             tr("Stopped after %1 of %2 runs. Resuming costs nothing more.")
                                 .arg(results.points.size())
                                 .arg(results.planned));
    } else if (!results.notKept.isEmpty()) {
        notice()->setMessage(Notice::Kind::Warning, results.notKept);
    } else if (failed > 0) {
        const SweepPoint& first =
            *std::ranges::find(results.points, nullptr, &SweepPoint::evaluation);
        notice()->setMessage(Notice::Kind::Warning,
                             tr("%1 of %2 runs gave no point. %3: %4")
                                 .arg(QString::number(failed), QString::number(results.planned),
                                      pointTitle(results, first), first.problem));
    }
}

void TradeoffPage::exportRun(const Run& run) {
    if (isTrained(run))
        return (new TrainDialog(session(), this))->showSaved(run);
    const std::vector<RunEntry>& runs = session().runs();
    const auto known = std::ranges::find_if(
        runs, [&](const RunEntry& entry) { return isSameRun(entry.run, run); });
    if (known == runs.end())
        session().addRun({run, m_location, tr("Part of a sweep")});
    else
        session().setCurrentRun(static_cast<int>(known - runs.begin()));
    emit pageRequested("export");
}

void TradeoffPage::saveTable() {
    const QString path =
        askWhereToSave(this, tr("Save the runs' scores, for the data holder only"), "csv");
    if (path.isEmpty() || session().source() == nullptr)
        return;
    attempt([&] {
        checkWritable(path, session().source()->files());
        writeFile(path, sweepCsv(m_view->results()));
    });
}

} // namespace understudy
