#include "core/privacy/ledger/identity.h"

#include "core/privacy/ledger/record_hashes.h"

#include <QCryptographicHash>
#include <QDateTime>
#include <QFileInfo>

#include <algorithm>

namespace understudy {

DataIdentity identityOf(std::shared_ptr<const Dataset> data, const QString& path) {
    const auto records = std::make_shared<const RecordHashes>(std::move(data));
    DataIdentity identity{.fingerprint = records->fingerprint(), .records = records};
    if (const QFileInfo file(path); file.exists()) {
        identity.path = file.canonicalFilePath();
        identity.stamp =
            QStringLiteral("%1 %2").arg(file.size()).arg(file.lastModified().toMSecsSinceEpoch());
    }
    return identity;
}

DataIdentity identityOf(std::vector<DataIdentity> tables) {
    QByteArrayList parts;
    for (const DataIdentity& table : tables)
        parts << table.fingerprint;
    std::ranges::sort(parts);
    return {.fingerprint =
                QCryptographicHash::hash(parts.join(), QCryptographicHash::Sha256).toHex(),
            .tables = std::move(tables)};
}

QByteArray fingerprintOf(const Dataset& data) {
    return RecordHashes({std::shared_ptr<void>(), &data}).fingerprint();
}

} // namespace understudy
