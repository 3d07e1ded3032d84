#pragma once

#include <QDialog>

#include <functional>

class QLabel;
class QProgressBar;
class QTreeWidget;

namespace understudy {

class Job;
class Notice;
class Session;
struct Progress;

/// Lists the image encoders, fetches, adds and removes pretrained ones, and clears their cache.
class EncoderDialog : public QDialog {
    Q_OBJECT

public:
    /// It deletes itself when it is closed, which also stops its work.
    EncoderDialog(Session& session, QWidget* parent);

    void addFolder(const QString& folder);

private:
    /// Runs `work` in the background, and shows the sentence that it returns.
    void change(const QString& title, const std::function<QString(const Progress&)>& work);
    void fetch();
    void remove();
    void refill();
    void showState();
    QString chosenName() const;

    Session& m_session;
    Job* m_job;
    QTreeWidget* m_list;
    QLabel* m_summary;
    QPushButton* m_fetch;
    QPushButton* m_add;
    QPushButton* m_remove;
    QPushButton* m_clear;
    QPushButton* m_stop;
    QProgressBar* m_progress;
    QLabel* m_cache;
    Notice* m_notice;
};

} // namespace understudy
