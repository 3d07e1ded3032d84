#pragma once

#include "core/base/progress.h"

#include <QJsonObject>
#include <QProcess>

#include <optional>

namespace understudy {

/// One task of the Flower app, as a child process. Each frame on its pipes is a line of JSON, then
/// as many bytes as the field "size" says. All else that it prints goes to a log in homeFolder().
class FlowerProcess {
public:
    struct Frame {
        QJsonObject fields;
        QByteArray payload;

        QString event() const { return fields["event"].toString(); }
    };

    /// `settings` go through the pipe, since they may hold a key.
    FlowerProcess(const QString& task, const QJsonObject& settings);
    FlowerProcess(const FlowerProcess&) = delete;
    FlowerProcess& operator=(const FlowerProcess&) = delete;
    /// Closes the pipe, and gives the task a moment to deliver what it has.
    ~FlowerProcess();

    void send(QJsonObject fields, const QByteArray& payload = {});
    /// The next frame, if one comes within a moment. Throws when the task fails or ends.
    std::optional<Frame> poll();
    Frame next(const Progress& progress);

private:
    std::optional<Frame> takeFrame();

    QProcess m_process;
    QString m_log;
    std::optional<QJsonObject> m_header;
    bool m_hasSpoken = false;
};

} // namespace understudy
