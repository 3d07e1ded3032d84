// The presets, clusters in exports and the convolutional learner, through the command line.

#include "tests/app/cli/cli_driver.h"

#include <QJsonArray>
#include <QTest>

using namespace understudy::testing;

class ImageCommandsTest : public QObject {
    Q_OBJECT

private slots:
    void aPresetChoosesTheMethodForTheData() {
        const CliDriver cli;
        const QString digits = "synth practice:digits --epsilon 1 --rows 20 --out a.npz --preset ";
        QCOMPARE(cli.run(digits + "quick")["method"], "mixture");
        QCOMPARE(cli.run(digits + "best --set rounds=2")["method"], "redraw");
        VERIFY_CONTAINS(cli.run(digits + "best --method mixing").messages, "Leave out --preset");
        QCOMPARE(cli.run("synth data.csv --epsilon 1 --preset best --out a.csv")["method"], "aim");
    }

    void exportsNameTheirClustersAndAreReadAgain() {
        const CliDriver cli;
        const QString synth =
            "synth practice:digits --epsilon 8 --seed 1 --rows 50 --clusters --out ";
        for (const char* out : {"a.npz", "images", "images"}) {
            QCOMPARE(cli.run(synth + out).status, 0);
            QCOMPARE(cli.run(QString("inspect ") + out)["rows"], 50);
        }
        QVERIFY(cli.scratch.read("a.npz").contains("clusters.npy"));
        const QByteArrayList lines = cli.scratch.read("images/clusters.csv").trimmed().split('\n');
        QCOMPARE(lines.size(), 51);
        // A cluster lies within one class, which is the folder.
        QMap<QByteArray, QByteArray> classOfCluster;
        for (const QByteArray& line : lines.mid(1)) {
            const QByteArray folder = line.split('/').first();
            const QByteArray cluster = line.split(',').last();
            QCOMPARE(classOfCluster.value(cluster, folder), folder);
            classOfCluster[cluster] = folder;
        }
        QVERIFY(classOfCluster.size() >= 10);
        VERIFY_CONTAINS(cli.run("synth data.csv --epsilon 1 --clusters --out a.csv").messages,
                        "images and vectors only");
        QCOMPARE(cli.spent(), 0);
    }

    void aConvolutionalNetworkScoresImages() {
        const CliDriver cli;
        cli.run(
            "synth practice:digits --epsilon 8 --seed 1 --test-share 0.2 --rows 2000 --out a.npz");
        const QJsonValue cnn =
            cli.run("evaluate practice:digits a.npz --test-share 0.2")["utility"]["models"][1];
        QCOMPARE(cnn["name"], "cnn");
        // Guessing gives 0.1.
        QVERIFY(cnn["real"]["accuracy"].toDouble() > 0.9);
        QVERIFY(cnn["synthetic"]["accuracy"].toDouble() > 0.7);
    }
};

QTEST_GUILESS_MAIN(ImageCommandsTest)
#include "tst_image_commands.moc"
