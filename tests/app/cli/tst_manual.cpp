// The manual stays true: its links lead somewhere, its flags exist, and the commands of the README
// and the tutorial run and print what the page shows.

#include "core/io/files.h"
#include "tests/app/cli/cli_driver.h"

#include <QDirIterator>
#include <QRegularExpression>
#include <QTest>

using namespace understudy;
using namespace understudy::testing;

namespace {

const QRegularExpression fencedBlock(R"(```(\w*)\n(.*?)```)",
                                     QRegularExpression::DotMatchesEverythingOption);

QString inRepository(const QString& path) {
    return QDir::cleanPath(fixture("../../" + path));
}

QString textOf(const QString& file) {
    return QString::fromUtf8(readFile(file, "page"));
}

QStringList allPages() {
    QStringList pages{inRepository("README.md"), inRepository("CHANGELOG.md")};
    for (QDirIterator files(inRepository("docs"), {"*.md"}, QDir::Files,
                            QDirIterator::Subdirectories);
         files.hasNext();)
        pages << files.next();
    return pages;
}

QStringList anchorsOf(const QString& page) {
    static const QRegularExpression heading("^#+ (.*)$", QRegularExpression::MultilineOption);
    static const QRegularExpression dropped(R"([^\w\- ])",
                                            QRegularExpression::UseUnicodePropertiesOption);
    const QString prose = textOf(page).remove(fencedBlock);
    QStringList anchors;
    for (const QRegularExpressionMatch& match : heading.globalMatch(prose))
        anchors << match.captured(1).toLower().remove(dropped).replace(' ', '-');
    return anchors;
}

struct Example {
    QString command;
    QStringList shown; ///< The lines of a block of text right after it.
};

/// The commands of a page that run understudy-cli.
std::vector<Example> examplesOf(const QString& page) {
    const QString text = textOf(page);
    std::vector<Example> examples;
    for (const QRegularExpressionMatch& block : fencedBlock.globalMatch(text)) {
        const QStringList lines = block.captured(2).remove("\\\n").split('\n', Qt::SkipEmptyParts);
        if (block.captured(1) == "text" && !examples.empty())
            examples.back().shown = lines;
        for (QString line : block.captured(1) == "sh" ? lines : QStringList()) {
            line =
                line.section(" #", 0, 0).trimmed().replace("installer/run.sh ", "understudy-cli ");
            if (line.startsWith("understudy-cli "))
                examples.push_back({line});
        }
    }
    return examples;
}

struct Printed {
    int status = 0;
    QString text;
};

Printed runInShell(const Scratch& scratch, const QString& command) {
    QProcess shell;
    shell.setWorkingDirectory(scratch.path({}));
    shell.setProcessChannelMode(QProcess::MergedChannels);
    shell.start("sh", {"-c", "PATH=$0:$PATH; " + command,
                       QCoreApplication::applicationDirPath() + "/../bin"});
    shell.waitForFinished(300'000);
    return {shell.exitCode(), QString::fromUtf8(shell.readAll())};
}

/// Noise changes the figures from run to run, and the widths of tables with them.
QString withoutFigures(QString text) {
    static const QRegularExpression figures(R"(\d[\d.]*)");
    return text.remove(figures).simplified();
}

} // namespace

class ManualTest : public QObject {
    Q_OBJECT

private slots:
    void linksLeadSomewhereAndEveryPageIsLinked() {
        const QRegularExpression link(R"(\]\((?!https:)([^)#]*)#?([^)]*)\))");
        const QStringList pages = allPages();
        QStringList unlinked = pages.mid(1);
        QStringList broken;
        for (const QString& page : pages) {
            const QString prose = textOf(page).remove(fencedBlock);
            for (const QRegularExpressionMatch& match : link.globalMatch(prose)) {
                const QString target =
                    match.captured(1).isEmpty()
                        ? page
                        : QDir::cleanPath(QFileInfo(page).dir().filePath(match.captured(1)));
                if (target != page)
                    unlinked.removeAll(target);
                if (!QFileInfo::exists(target) ||
                    !(match.captured(2).isEmpty() || anchorsOf(target).contains(match.captured(2))))
                    broken << QFileInfo(page).fileName() + ": " + match.captured();
            }
        }
        QVERIFY2(broken.isEmpty() && unlinked.isEmpty(),
                 qPrintable((broken + unlinked).join('\n')));
    }

    void everyFlagInAnExampleExists() {
        const Scratch scratch;
        const QRegularExpression flag(R"((?<= )--[a-z-]+)");
        QHash<QString, QString> help;
        for (const QString& page : allPages()) {
            for (const Example& example : examplesOf(page)) {
                const QString name = example.command.section(' ', 0, 1);
                if (!help.contains(name))
                    help[name] = runInShell(scratch, name + " --help").text;
                VERIFY_CONTAINS(help[name], "Usage: " + name);
                for (const QRegularExpressionMatch& match : flag.globalMatch(example.command))
                    VERIFY_CONTAINS(help[name], match.captured());
            }
        }
        QVERIFY(help.size() > 10);
    }

    void examplesRunAsShown_data() {
        QTest::addColumn<QString>("page");
        for (const char* page : {"README.md", "docs/tutorial.md"})
            QTest::newRow(page) << page;
    }
    void examplesRunAsShown() {
        QFETCH(QString, page);
        const Scratch scratch;
        const std::vector<Example> examples = examplesOf(inRepository(page));
        QVERIFY(examples.size() >= 2);
        for (const Example& example : examples) {
            const Printed printed = runInShell(scratch, example.command);
            const bool isRefusal = example.shown.value(0).startsWith("Error:");
            QVERIFY2((printed.status != 0) == isRefusal,
                     qPrintable(example.command + '\n' + printed.text));
            for (const QString& line : example.shown)
                VERIFY_CONTAINS(withoutFigures(printed.text), withoutFigures(line));
        }
    }
};

QTEST_GUILESS_MAIN(ManualTest)
#include "tst_manual.moc"
