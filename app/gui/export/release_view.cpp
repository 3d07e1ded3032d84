#include "app/gui/export/release_view.h"

#include "app/gui/shell/job_runner.h"
#include "core/workflow/release/release_folder.h"

#include <QScrollBar>
#include <QTextBrowser>

namespace understudy {
namespace {

void showInPlace(QTextBrowser& browser, const QString& html) {
    const int position = browser.verticalScrollBar()->value();
    browser.setHtml(html);
    browser.verticalScrollBar()->setValue(position);
}

} // namespace

ReleaseView::ReleaseView(JobRunner& jobs)
    : m_writing(new Job(jobs, JobRunner::Lane::Quick, this)),
      m_recipientPage(addPage("recipientPreview", tr("Page for the recipient"))),
      m_report(addPage("reportPreview", tr("Privacy report"))) {
    setObjectName("previews");
    connect(m_writing, &Job::failed, this, [this](const Error& error) {
        m_recipientPage->setPlainText(error.message());
        m_report->setPlainText(error.message());
    });
}

QTextBrowser* ReleaseView::addPage(const char* name, const QString& title) {
    auto* browser = new QTextBrowser;
    browser->setObjectName(name);
    browser->setAccessibleName(title);
    // The pages have their own colours, which are those of paper in either palette.
    browser->setStyleSheet("QTextBrowser { background: white; color: black; border: none; }");
    browser->document()->setDocumentMargin(14);
    // A table's border reaches into that margin, which is no reason to scroll.
    browser->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    addTab(browser, title);
    return browser;
}

void ReleaseView::preview(const Run& run, const ExportRequest& request) {
    setTabVisible(0, request.dataFile.isEmpty());
    m_writing->start(
        tr("Writing the preview"),
        [run, request](const JobContext&) { return previewRelease(run, request); },
        [this](const ReleasePreview& pages) {
            showInPlace(*m_recipientPage, pages.recipientPage);
            showInPlace(*m_report, pages.report);
        });
}

} // namespace understudy
