#include "app/cli/drawing.h"

#include "core/base/resources.h"
#include "widgets/pdf.h"
#include "widgets/plot_view.h"
#include "widgets/theme.h"

#include <QApplication>

namespace understudy::cli {

Application::Application(int& argc, char** argv) {
    new QCoreApplication(argc, argv);
    installTranslation();
}

Application::~Application() {
    delete QCoreApplication::instance();
}

void prepareToDraw() {
    if (qobject_cast<QApplication*>(QCoreApplication::instance()) != nullptr)
        return;
    // Qt keeps both for as long as the application lives.
    static QByteArray program = QCoreApplication::arguments().value(0).toLocal8Bit();
    static char* words[] = {program.data(), nullptr};
    static int count = 1;
    delete QCoreApplication::instance();
    qputenv("QT_QPA_PLATFORM", "offscreen");
    new QApplication(count, words);
    installTranslation();
    applyTheme(Theme::Light);
}

void drawForHolder(const Chart& chart, const QString& path) {
    prepareToDraw();
    PlotView view;
    view.setHolderOnly(true);
    view.setChart(chart);
    view.save(path);
}

QByteArray drawPdf(const QString& html) {
    prepareToDraw();
    return htmlToPdf(html);
}

} // namespace understudy::cli
