#include "core/privacy/ledger/book.h"

#include "core/base/names.h"
#include "core/privacy/ledger/plan_json.h"

#include <QDateTime>
#include <QJsonArray>
#include <QJsonDocument>
#include <QMessageAuthenticationCode>

#include <algorithm>
#include <set>

namespace understudy {
namespace {

using Kind = LedgerEntry::Kind;

/// A line that only records another name of known data, and is no entry of its history.
const QString seenKind = "seen";
/// Nor is a line that tells how far a resumable run has drawn on its charge.
const QString roundsKind = "rounds";
/// Version 1 names data by its plain fingerprint and by its path.
const QString plainPrefix = "content:";
const QString pathPrefix = "path:";

std::optional<Budget> lowerCap(const std::optional<Budget>& a, const std::optional<Budget>& b) {
    if (!a || !b)
        return a ? a : b;
    return Budget(std::min(a->epsilon(), b->epsilon()), std::min(a->delta(), b->delta()));
}

LedgerEntry entryOf(const QJsonObject& line, std::size_t number) {
    LedgerEntry entry{.id = static_cast<qint64>(number),
                      .kind = enumFromName<Kind>(entryKindNames(), line["kind"].toString()),
                      .time = line["time"].toString(),
                      .title = line["title"].toString(),
                      .recorded = {line["epsilon"].toDouble(), line["delta"].toDouble()},
                      .shared = {line["study"].toString(), line["site"].toInt()},
                      .runId = line["run_id"].toString()};
    for (const QJsonValue plan : line["plans"].toArray())
        entry.plans.push_back(planFromJson(plan.toObject()));
    if (line.contains("rule"))
        entry.rule = enumFromName<CapRule>(capRuleNames(), line["rule"].toString());
    if (line.contains("trials"))
        entry.law = trialLawFromName(line["trials"].toString());
    return entry;
}

QJsonObject fieldsOf(const LedgerEntry& entry) {
    QJsonObject line{{"title", entry.title}};
    if (entry.kind == Kind::Charge || entry.kind == Kind::Cap) {
        line["epsilon"] = entry.recorded.epsilon;
        line["delta"] = entry.recorded.delta;
    }
    if (entry.kind == Kind::Cap)
        line["rule"] = enumName(capRuleNames(), entry.rule);
    if (entry.kind == Kind::Charge) {
        QJsonArray plans;
        for (const Plan& plan : entry.plans)
            plans << planToJson(plan);
        line["plans"] = plans;
        line["trials"] = trialLawName(entry.law);
        line["run_id"] = entry.runId;
    }
    if (!entry.shared.study.isEmpty()) {
        line["study"] = entry.shared.study;
        line["site"] = entry.shared.site;
    }
    return line;
}

bool liesWithin(const QString& inner, const QString& outer) {
    return inner.startsWith(outer + '/');
}

} // namespace

Book::Book(const QString& file, Journal::Access access)
    : m_journal(file, access), m_access(access), m_sketches(m_journal, file) {
    for (const QByteArray& text : m_journal.lines())
        replay(QJsonDocument::fromJson(text).object());
}

QString Book::nameOf(const QByteArray& fingerprint) const {
    expect(!fingerprint.isEmpty(), "a fingerprint of the data");
    return QMessageAuthenticationCode::hash(fingerprint, m_journal.salt(),
                                            QCryptographicHash::Sha256)
        .toHex()
        .left(32);
}

QString Book::root(QString name) const {
    for (auto at = m_parents.find(name); at != m_parents.end() && at->second != name;
         at = m_parents.find(name))
        name = at->second;
    return name;
}

void Book::replay(const QJsonObject& fields) {
    QStringList names = fields["data"].toVariant().toStringList();
    QString content;
    for (QString& name : names) {
        if (name.startsWith(plainPrefix))
            content = name = nameOf(name.mid(plainPrefix.size()).toLatin1());
        else if (name.startsWith(pathPrefix))
            m_sightings.push_back({content, name.mid(pathPrefix.size())});
    }
    if (fields.contains("path"))
        m_sightings.push_back(
            {names.value(0), fields["path"].toString(), fields["stamp"].toString()});
    // The last name is the oldest, which keeps chains of edits short.
    const QString account = root(names.value(names.size() - 1));
    for (const QString& name : names) {
        const QString other = root(name);
        m_parents[other] = account;
        m_caps[account] = lowerCap(m_caps[account], m_caps[other]);
    }
    if (fields["kind"] == enumName(entryKindNames(), Kind::Cap))
        m_caps[account] = Budget(fields["epsilon"].toDouble(), fields["delta"].toDouble());
    m_lines.push_back({names.value(0), fields});
}

QStringList Book::namesByPlace(const DataIdentity& data) const {
    QStringList names{nameOf(data.fingerprint)};
    std::set<QString> pathsSeen;
    for (auto seen = m_sightings.rbegin(); seen != m_sightings.rend() && !data.path.isEmpty();
         ++seen) {
        if (seen->path != data.path && !liesWithin(seen->path, data.path) &&
            !liesWithin(data.path, seen->path))
            continue;
        const bool isLatest = pathsSeen.insert(seen->path).second;
        if (names.contains(seen->name))
            continue;
        const bool sameFile =
            seen->path == data.path && !data.stamp.isEmpty() && seen->stamp == data.stamp;
        // Without a sketch nothing shows the data to be other than what lay here last.
        const bool canCompare = data.records && m_sketches.names().contains(seen->name);
        if (sameFile ||
            (canCompare ? m_sketches.overlap(seen->name, *data.records, true) != Overlap::None
                        : isLatest))
            names << seen->name;
    }
    return names;
}

QStringList Book::namesOf(const DataIdentity& data) const {
    QStringList names = namesByPlace(data);
    for (const QString& other : m_sketches.names()) {
        const auto sharesAccount = [&](const QString& name) { return root(name) == root(other); };
        if (data.records && std::ranges::none_of(names, sharesAccount) &&
            m_sketches.overlap(other, *data.records, false) == Overlap::Certain)
            names << other;
    }
    for (const DataIdentity& table : data.tables)
        names << namesOf(table);
    return names;
}

Account Book::accountOf(const QStringList& names) const {
    Account account;
    std::set<QString> roots;
    for (const QString& name : names) {
        roots.insert(root(name));
        if (const auto cap = m_caps.find(root(name)); cap != m_caps.end())
            account.cap = lowerCap(account.cap, cap->second);
    }
    for (const Sighting& seen : m_sightings) {
        if (roots.contains(root(seen.name)) && !account.paths.contains(seen.path))
            account.paths << seen.path;
    }
    for (std::size_t i = 0; i < m_lines.size(); ++i) {
        const auto& [name, line] = m_lines[i];
        if (!roots.contains(root(name)) || line["kind"] == seenKind || line["kind"] == roundsKind)
            continue;
        const LedgerEntry& entry = account.entries.emplace_back(entryOf(line, i + 1));
        // Only the very content counts here: an edited file may hold private records.
        if (entry.kind == Kind::MarkedPractice && name == names.front())
            account.practice = true;
        else if (entry.kind == Kind::Charge || entry.kind == Kind::MarkedPrivate)
            account.practice = false;
        account.everPractice |= entry.kind == Kind::MarkedPractice;
        account.holderLooked |= entry.kind == Kind::HolderLooked;
    }
    account.addUp();
    return account;
}

Account Book::account(const DataIdentity& data) const {
    Account account = accountOf(namesOf(data));
    if (!data.path.isEmpty() && !account.paths.contains(data.path))
        account.paths << data.path;
    account.paths.sort();
    return account;
}

std::vector<Account> Book::accountsOfRun(const QString& runId) const {
    std::set<QString> roots;
    std::vector<Account> accounts;
    for (const auto& [name, line] : m_lines) {
        if (!runId.isEmpty() && line["run_id"] == runId && roots.insert(root(name)).second)
            accounts.push_back(accountOf({name}));
    }
    return accounts;
}

QStringList Book::pathsWith(const QString& path) const {
    QStringList names;
    for (const Sighting& seen : m_sightings) {
        if (seen.path == path)
            names << seen.name;
    }
    return accountOf(names).paths;
}

QJsonObject Book::roundsOf(const DataIdentity& data, const QByteArray& run) const {
    const QString name = nameOf(data.fingerprint);
    const auto found = std::find_if(m_lines.rbegin(), m_lines.rend(), [&](const Line& line) {
        return line.name == name && line.fields["kind"] == roundsKind &&
               line.fields["run"] == QString::fromLatin1(run);
    });
    return found == m_lines.rend() ? QJsonObject() : found->fields;
}

bool Book::hasNewsOf(const DataIdentity& data) const {
    const QStringList names = namesByPlace(data);
    const auto isThis = [&](const Sighting& seen) {
        return seen.name == names.front() && seen.path == data.path;
    };
    if (!m_parents.contains(names.front()))
        return names.size() > 1;
    return (!data.path.isEmpty() && std::ranges::none_of(m_sightings, isThis)) ||
           (data.records && !m_sketches.names().contains(names.front()));
}

void Book::write(const DataIdentity& data, const QStringList& names, const QString& kind,
                 QJsonObject fields) {
    fields["kind"] = kind;
    fields["data"] = QJsonArray::fromStringList(names);
    fields["time"] = QDateTime::currentDateTimeUtc().toString(Qt::ISODate);
    if (!data.path.isEmpty()) {
        fields["path"] = data.path;
        fields["stamp"] = data.stamp;
    }
    replay(fields);
    if (m_access == Journal::Access::Read)
        return;
    m_journal.append(QJsonDocument(fields).toJson(QJsonDocument::Compact));
    if (data.records && !m_sketches.names().contains(names.front()))
        m_sketches.add(names.front(), *data.records);
}

void Book::addNews(const DataIdentity& data) {
    write(data, namesByPlace(data), seenKind);
}

qint64 Book::add(const DataIdentity& data, const LedgerEntry& entry, const DataIdentity* joined) {
    for (const DataIdentity& table : data.tables) {
        if (!m_parents.contains(nameOf(table.fingerprint)) || hasNewsOf(table))
            write(table, namesOf(table), seenKind);
    }
    QStringList names = namesOf(data);
    if (joined != nullptr) {
        const QStringList others = namesOf(*joined);
        write(*joined, others, seenKind);
        names << others;
    }
    write(data, names, enumName(entryKindNames(), entry.kind), fieldsOf(entry));
    return std::ssize(m_lines);
}

void Book::addRounds(const DataIdentity& data, const QJsonObject& state) {
    write(data, {nameOf(data.fingerprint)}, roundsKind, state);
}

} // namespace understudy
