#include "app/gui/shell/job_runner.h"
#include "tests/support/support.h"

#include <QSemaphore>
#include <QTest>
#include <QThread>

using namespace understudy;
using Lane = JobRunner::Lane;

namespace {

int workUntilStopped(const JobContext& job) {
    for (;;) {
        job.progress.checkpoint();
        QThread::msleep(1);
    }
}

/// A job that notes how its work ended.
struct Watched {
    Watched(JobRunner& runner, Lane lane) : job(runner, lane, nullptr) {
        QObject::connect(&job, &Job::failed,
                         [this](const Error& error) { errors.push_back(error); });
    }
    void start(const std::function<int(const JobContext&)>& work) {
        job.start("Work", work, [this](int result) { results << result; });
    }

    Job job;
    QList<int> results;
    std::vector<Error> errors;
};

} // namespace

class TestJobRunner : public QObject {
    Q_OBJECT

private slots:
    void worksInTheBackgroundAndReportsInFront() {
        JobRunner runner;
        Watched watched(runner, Lane::Long);
        QStringList stages;
        connect(&runner, &JobRunner::progressed, this,
                [&](const QString& stage) { stages << stage; });
        const QThread* postedOn = nullptr;
        watched.start([&](const JobContext& job) {
            for (int step = 0; step < 10000; ++step)
                job.progress.report("First", step / 1e4);
            job.progress.report("Second", 1);
            job.post([&] { postedOn = QThread::currentThread(); });
            return QThread::currentThread() == thread() ? 0 : 1;
        });
        QCOMPARE(runner.activity(), "Work");
        QTRY_COMPARE(watched.results, QList{1});
        QCOMPARE(postedOn, thread());
        QCOMPARE(stages.last(), "Second");
        QVERIFY(stages.size() < 1000);
        QCOMPARE(runner.activity(), "");
    }

    void dropsWhatStaleWorkReports() {
        JobRunner runner;
        Watched watched(runner, Lane::Quick);
        QSemaphore started;
        bool posted = false;
        watched.start([&](const JobContext& job) {
            job.post([&] { posted = true; });
            started.release();
            return 1;
        });
        started.acquire();
        watched.start(workUntilStopped);
        watched.start([](const JobContext&) { return 3; });
        QTRY_VERIFY(runner.isIdle());
        QCOMPARE(watched.results, QList{3});
        QVERIFY(!posted);
        QVERIFY(watched.errors.empty());
    }

    void quickWorkPassesLongWorkAndCancelStopsIt() {
        JobRunner runner;
        Watched slow(runner, Lane::Long);
        Watched quick(runner, Lane::Quick);
        slow.start(workUntilStopped);
        quick.start([](const JobContext&) { return 2; });
        QTRY_COMPARE(quick.results, QList{2});
        QVERIFY(slow.job.isRunning());
        runner.cancelLongWork();
        QTRY_COMPARE(slow.errors.size(), 1U);
        QCOMPARE(slow.errors.front().kind(), Error::Kind::Cancelled);
        QVERIFY(!slow.job.isRunning());
    }

    void deliversWorkThatFinishesDespiteCancel() {
        JobRunner runner;
        Watched watched(runner, Lane::Long);
        QSemaphore started;
        watched.start([&](const JobContext&) {
            started.release();
            return 7;
        });
        started.acquire();
        watched.job.cancel();
        QTRY_COMPARE(watched.results, QList{7});
    }

    void turnsEveryExceptionIntoAFailure() {
        JobRunner runner;
        Watched watched(runner, Lane::Long);
        watched.start([](const JobContext&) -> int { throw std::bad_alloc(); });
        QTRY_COMPARE(watched.errors.size(), 1U);
        VERIFY_CONTAINS(watched.errors.back().message(), "memory");
        watched.job.start(
            {}, [](const JobContext&) { return 0; }, [](int) { throw std::runtime_error("late"); });
        QTRY_COMPARE(watched.errors.size(), 2U);
        VERIFY_CONTAINS(watched.errors.back().message(), "late");
    }

    void eitherMayBeDestroyedFirst() {
        auto runner = std::make_unique<JobRunner>();
        Watched(*runner, Lane::Long).start(workUntilStopped);
        QTRY_VERIFY(runner->isIdle());
        Watched survivor(*runner, Lane::Long);
        survivor.start(workUntilStopped);
        runner.reset();
        survivor.job.cancel();
        QTest::qWait(10);
        QVERIFY(survivor.results.empty() && survivor.errors.empty());
    }
};

QTEST_GUILESS_MAIN(TestJobRunner)
#include "tst_job_runner.moc"
