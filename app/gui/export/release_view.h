#pragma once

#include "core/workflow/release/export.h"

#include <QTabWidget>

class QTextBrowser;

namespace understudy {

class Job;
class JobRunner;

/// The recipient's page and the privacy report, as an export would write them.
class ReleaseView : public QTabWidget {
    Q_OBJECT

public:
    explicit ReleaseView(JobRunner& jobs);

    /// Works them out in the background.
    void preview(const Run& run, const ExportRequest& request);

private:
    QTextBrowser* addPage(const char* name, const QString& title);

    Job* m_writing;
    QTextBrowser* m_recipientPage;
    QTextBrowser* m_report;
};

} // namespace understudy
