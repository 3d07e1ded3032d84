#include "core/base/options.h"
#include "core/base/parallel.h"
#include "core/base/plugins.h"
#include "core/base/team_size.h"
#include "core/io/files.h"
#include "core/methods/registry.h"
#include "core/workflow/release/report.h"
#include "core/workflow/release/sampling.h"
#include "core/workflow/run/model_file.h"
#include "core/workflow/run/synthesize.h"
#include "tests/support/support.h"

#include <QTest>

using namespace understudy;
using namespace understudy::testing;

class BaseTest : public QObject {
    Q_OBJECT

private slots:
    void theTeamShrinksOnABusyMachineAndGrowsAgain() {
        using namespace std::chrono_literals;
        TeamSize team(4);
        TeamSize::Clock::time_point now;
        TeamSize::Clock::duration queued{};
        // Returns the share of ten seconds in which there were more threads than free cores.
        const auto run = [&](int freeCores) {
            double crowded = 0;
            for (int window = 0; window < 500; ++window) {
                queued += team.size() > freeCores || window % 50 == 0 ? 10ms : 1ms;
                crowded += team.size() > freeCores ? 1 : 0;
                team.update(now += 20ms, queued);
            }
            return crowded / 500;
        };
        QCOMPARE(run(4), 0);
        QCOMPARE(team.size(), 4);
        QVERIFY(run(2) < 0.05);
        QCOMPARE(team.size(), 2);
        run(4);
        QCOMPARE(team.size(), 4);
    }

    void aUsersPercentSignStaysText() {
        QCOMPARE(phrase("%1 and %2", QString("%2"), 3), "%2 and 3");
        QCOMPARE(phrase("%1, %2", 1e-6, 12345.6), "1e-6, 12346");
    }

    void optionsAreChecked() {
        using Type = OptionSpec::Type;
        const std::vector<OptionSpec> specs{
            {"k", "K", Type::Integer, "auto", 1, 9},
            {"fast", "Fast", Type::Flag, "false"},
            {"shape", "Shape", Type::Choice, "full", 0, 0, {"full", "flat"}}};
        QVERIFY(!Options(specs, {}).integer("k"));
        const Options given(specs, {{"k", "4"}, {"fast", "Yes"}});
        QVERIFY(given.integer("k") == 4 && given.flag("fast") && given.choice("shape") == "full");
        for (const char* bad : {"0", "2.5", "nan", "many", ""})
            VERIFY_CONTAINS(refusalOf([&] { (void)Options(specs, {{"k", bad}}); }), "from 1 to 9");
        VERIFY_CONTAINS(refusalOf([&] { (void)Options(specs, {{"shape", "x"}}); }), "full, flat");
        VERIFY_CONTAINS(refusalOf([&] { (void)Options(specs, {{"q", "1"}}); }), "k, fast, shape");
        const QStringList names{"a,b", "c\\", "d"};
        QCOMPARE(splitNames(joinNames(names)), names);
    }

    void anErrorLeavesAParallelLoop() {
        const auto task = [](std::size_t index, int) {
            if (index == 37)
                throw badInput("cause", "remedy");
        };
        QCOMPARE(refusalOf([&] { parallelFor(100, task); }), "cause remedy");
    }

    void aPluginAddsAMethodAndBrokenOnesAreReported() {
        const Scratch scratch;
        const QByteArray plugin = readFile(EXAMPLE_PLUGIN, "plugin");
        const QString suffix = '.' + QFileInfo(EXAMPLE_PLUGIN).suffix();
        scratch.write("plugins/example" + suffix, plugin);
        scratch.write("plugins/future" + suffix,
                      QByteArray(plugin).replace("Method/1", "Method/9"));
        scratch.write("plugins/junk" + suffix, "not a library");
        qputenv("UNDERSTUDY_PLUGIN_PATH", scratch.path("plugins").toLocal8Bit());
        rescanPlugins();

        std::vector<std::string> labels(900, "a");
        labels.resize(1200, "b");
        const Source source = practiceSource({.kind = DataKind::Vectors,
                                              .size = labels.size(),
                                              .columns = {TextColumn::fromCells("label", labels)},
                                              .labelColumn = "label",
                                              .features = {labels.size(), 2}},
                                             "vectors");
        const Run run = synthesize(
            source, {.budget = Budget(10), .method = "class-shares", .seed = 1}, Ledger());
        Random random(1);
        const Records drawn = drawRecords(*runFromBytes(runToBytes(run)).model, 4000, {}, random);
        // Four standard errors.
        VERIFY_NEAR(std::count(drawn.labels.begin(), drawn.labels.end(), 0), 3000, 110);
        VERIFY_CONTAINS(reportHtml(run), "ran with full rights: example");
        QCOMPARE(pluginProblems().size(), 2);
        VERIFY_CONTAINS(pluginProblems()[0], "org.understudy.Method/9");
        VERIFY_CONTAINS(pluginProblems()[1], "junk");
    }
};

QTEST_GUILESS_MAIN(BaseTest)
#include "tst_base.moc"
