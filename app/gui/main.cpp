#include "app/gui/shell/main_window.h"
#include "core/base/process.h"
#include "core/base/resources.h"
#include "core/base/version.h"

#include <QApplication>
#include <QCommandLineParser>

int main(int argc, char** argv) {
    using understudy::MainWindow;

    understudy::prepareProcess();
    const QApplication application(argc, argv);
    QApplication::setApplicationName("Understudy");
    QApplication::setApplicationVersion(understudy::version());
    QApplication::setDesktopFileName("understudy");
    understudy::installTranslation();

    QCommandLineParser parser;
    parser.setApplicationDescription(
        MainWindow::tr("A workbench for differentially private synthetic data."));
    parser.addHelpOption();
    parser.addVersionOption();
    parser.addPositionalArgument(
        "file", MainWindow::tr("Data, a project, a model or a lesson to open."), "[file]");
    parser.process(application);

    MainWindow window;
    window.show();
    window.openPath(parser.positionalArguments().value(0));
    return QApplication::exec();
}
