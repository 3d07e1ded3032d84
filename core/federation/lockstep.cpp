#include "core/federation/lockstep.h"

#include "core/base/packing.h"
#include "core/io/files.h"
#include "core/io/streams.h"

#include <QCborMap>
#include <QFile>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

namespace understudy {
namespace {

constexpr QByteArrayView transcriptLine = "understudy-transcript/1\n";

/// The program has a thread of its own, but only to keep its place: it and the caller take turns.
class LockstepRole final : public SiteRole, private JointExchange {
public:
    LockstepRole(const TrustModel& trust, const PairKeys& keys,
                 std::function<void(const JointSeat&)> program)
        : m_thread([this, seat = JointSeat{trust, this, &keys}, program = std::move(program)] {
              try {
                  awaitTurn();
                  program(seat);
                  requireSound(false); // A coordinator asks for nothing after the last answer.
              } catch (...) {
                  m_failure = std::current_exception();
              }
              passTurn(false);
          }) {}
    LockstepRole(const LockstepRole&) = delete;
    LockstepRole& operator=(const LockstepRole&) = delete;

    ~LockstepRole() override {
        m_isClosed = true;
        passTurn(true);
        m_thread.join();
    }

    QCborMap answer(const QCborMap& request) override {
        for (const auto entry : request.value("entries").toArray())
            m_entries.push_back(entry.toByteArray());
        m_replayedEntries = m_entries.size();
        m_records = std::clamp(request.value("records").toDouble(), 0.0, 1e9);
        passTurn(true);
        std::unique_lock lock(m_mutex);
        m_turned.wait(lock, [this] { return !m_isProgramsTurn; });
        if (m_failure)
            std::rethrow_exception(m_failure);
        m_messageBytes = m_message.size();
        return {{"message", std::exchange(m_message, {})}};
    }

    std::optional<double> expectedSeconds(const QCborMap& /*request*/) const override {
        const double seconds =
            (0.05 + 1e-7 * m_records) * (1 + m_replayedEntries / 10.0) + 2e-7 * m_messageBytes;
        return std::exp2(std::ceil(std::log2(seconds)));
    }

private:
    void passTurn(bool toProgram) {
        const std::scoped_lock lock(m_mutex);
        m_isProgramsTurn = toProgram;
        m_turned.notify_all();
    }

    void awaitTurn() {
        std::unique_lock lock(m_mutex);
        m_turned.wait(lock, [this] { return m_isProgramsTurn; });
        if (m_isClosed)
            throw Error(Error::Kind::Cancelled, phrase("This site's part in the study is over."));
    }

    std::optional<QByteArray> recorded() override {
        if (m_entries.empty())
            return {};
        QByteArray entry = std::move(m_entries.front());
        m_entries.pop_front();
        return entry;
    }

    QByteArray sum(const QByteArray& message, double /*share*/) override {
        m_message = message;
        passTurn(false);
        awaitTurn();
        return order({});
    }

    QByteArray order(const std::function<QByteArray()>& /*decide*/) override {
        requireSound(!m_entries.empty());
        return recorded().value_or(QByteArray());
    }

    std::mutex m_mutex;
    std::condition_variable m_turned;
    bool m_isProgramsTurn = false;
    bool m_isClosed = false;
    std::deque<QByteArray> m_entries;
    QByteArray m_message;
    std::exception_ptr m_failure;
    // Public values, from which the time of a reply is set.
    double m_records = 0;
    double m_replayedEntries = 0;
    double m_messageBytes = 0;
    std::thread m_thread;
};

} // namespace

std::unique_ptr<SiteRole> lockstepRole(const TrustModel& trust, const PairKeys& keys,
                                       std::function<void(const JointSeat&)> program) {
    return std::make_unique<LockstepRole>(trust, keys, std::move(program));
}

// After its first line, the file is a sequence of CBOR items: a number for each question, bytes for
// each entry, and null where a question was given up. A crash may have cut the last one short.
JointTranscript::JointTranscript(QString file)
    : m_file(std::move(file)), m_resumes(isKept() && QFile::exists(m_file)) {
    if (!m_resumes)
        return;
    const QByteArray bytes = readFile(m_file, phrase("transcript"));
    if (!bytes.startsWith(transcriptLine))
        throw badInput(phrase("%1 is no transcript that this version can resume.", m_file),
                       phrase("Give --afresh."));
    double asked = 0;
    std::size_t upToLastSum = 0;
    // The orders that led to the question go with it, and are decided again on what is left.
    const auto giveUp = [&] {
        m_forfeited += std::exchange(asked, 0);
        m_earlier.resize(upToLastSum);
    };
    qsizetype whole = transcriptLine.size();
    while (whole < bytes.size()) {
        QCborParserError problem;
        const QCborValue item = QCborValue::fromCbor(
            QByteArray::fromRawData(bytes.constData() + whole, bytes.size() - whole), &problem);
        if (problem.error != QCborError::NoError)
            break;
        whole += item.toCbor().size();
        if (item.isDouble()) {
            asked = item.toDouble();
        } else if (item.isByteArray()) {
            m_earlier.push_back(item.toByteArray());
            if (std::exchange(asked, 0) > 0)
                upToLastSum = m_earlier.size();
        } else {
            giveUp();
        }
    }
    QFile::resize(m_file, whole);
    if (asked > 0) {
        giveUp();
        append(QCborValue(nullptr));
    }
}

void JointTranscript::append(const QCborValue& item) {
    if (!isKept())
        return;
    QFile file(m_file);
    const QByteArray bytes =
        (file.exists() ? QByteArray() : transcriptLine.toByteArray()) + item.toCbor();
    if (!file.open(QIODevice::Append) || file.write(bytes) != bytes.size() || !file.flush())
        throw cannotWrite(m_file, file.errorString());
}

void JointTranscript::remove() const {
    if (isKept())
        QFile::remove(m_file);
}

std::optional<QByteArray> CoordinatorExchange::recorded() {
    if (m_replayed == m_transcript.earlier().size())
        return {};
    m_unsent << m_transcript.earlier()[m_replayed];
    return m_transcript.earlier()[m_replayed++];
}

QByteArray CoordinatorExchange::keep(const QByteArray& entry) {
    m_transcript.add(entry);
    m_unsent << entry;
    return entry;
}

QByteArray CoordinatorExchange::order(const std::function<QByteArray()>& decide) {
    return keep(decide());
}

QByteArray CoordinatorExchange::sum(const QByteArray& message, double share) {
    std::vector<std::uint64_t> total = unpack<std::uint64_t>(message);
    const QCborMap request{{"entries", std::exchange(m_unsent, {})}, {"records", m_records}};
    m_transcript.noteQuestion(share);
    const std::vector<std::optional<QCborMap>> replies = m_sites.ask(request, m_sites.present());
    if (m_sites.present().size() < m_sites.sites().size())
        throw SiteLost(Error::Kind::Failure, m_sites.warnings().join(' '), {});
    for (const std::optional<QCborMap>& reply : replies) {
        const std::vector<std::uint64_t> words =
            unpack<std::uint64_t>(reply.value().value("message"));
        requireSound(words.size() == total.size());
        std::ranges::transform(total, words, total.begin(), std::plus());
    }
    // The curator refuses a sum whose masks did not cancel, and so must a run that resumes.
    const QByteArray entry = pack<std::uint64_t>(total).toByteArray();
    return total.back() == 0 ? keep(entry) : entry;
}

} // namespace understudy
