#pragma once

// Flower as the carrier of a study's messages. Its app, in plugins/flower, runs as a child process
// in a Python environment of its own, and ends when its pipe closes. The rest of Understudy works
// without it.

#include "core/federation/keyring.h"
#include "core/federation/transport.h"

namespace understudy {

class FlowerProcess;

/// The Python environment: UNDERSTUDY_FLOWER, or a folder in homeFolder().
QString flowerFolder();
/// Whether it holds the version of Flower that this build needs.
bool flowerIsSetUp();
/// Throws BadInput, saying how to set it up, unless it does.
void requireFlower();
/// Makes the environment with the machine's Python, and installs Flower in it with pip.
void setUpFlower(const Progress& progress = {});

TransportKeys makeTransportKeys(const Progress& progress = {});
/// For the coordinator's TLS key. It lasts a year.
QByteArray makeCertificate(const TransportKeys& keys, const QString& host,
                           const Progress& progress = {});

/// Runs a study with three sites on this machine in `folder`, and passes on each line of its story.
void demonstrateFlower(const QString& folder, const std::function<void(const QString&)>& tell,
                       const Progress& progress = {});

/// What the coordinator knows of a site's connection.
struct SiteNews {
    enum class State { Absent, Connected, Working, DroppedOut, Left };

    QString name;
    State state = State::Absent;
    std::size_t answers = 0;
    std::size_t bytes = 0; ///< Of those answers.
};

struct LinkOptions {
    QString listenOn; ///< The interface; empty for the study's host.
    /// How long a site may take over one message before it counts as gone.
    double patienceSeconds = 1800;
    std::function<void(const std::vector<SiteNews>&)> onNews;
};

/// The coordinator's end: a SuperLink that admits the study's sites and no other node.
class FlowerLink final : public Transport {
public:
    /// Returns once it listens. It heeds the stop requests of `progress` for as long as it lives.
    FlowerLink(const Invitation& invitation, const TransportKeys& keys, LinkOptions options,
               Progress progress);
    ~FlowerLink() override;

    /// Waits until all sites are connected at once. Throws, naming the others, after `seconds`.
    void awaitSites(std::optional<double> seconds);

    std::vector<Delivery> exchange(const std::vector<Letter>& letters,
                                   const Progress& progress) override;

private:
    void noteOnline(const QList<QVariant>& sites);
    void tellNews() const;

    LinkOptions m_options;
    Progress m_progress;
    std::vector<SiteNews> m_sites;
    std::unique_ptr<FlowerProcess> m_process;
};

/// A site's end: a SuperNode, which only dials out.
class FlowerNode {
public:
    /// Returns once the coordinator has admitted it, however long that takes to start.
    FlowerNode(const Invitation& invitation, const TransportKeys& keys, Progress progress);
    ~FlowerNode();

    /// Waits for the coordinator's next message; empty once the coordinator has closed the run.
    std::optional<QByteArray> receive();
    void reply(const QByteArray& message);

private:
    Progress m_progress;
    std::unique_ptr<FlowerProcess> m_process;
};

} // namespace understudy
