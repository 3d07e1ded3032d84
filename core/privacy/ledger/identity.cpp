#include "core/privacy/ledger/identity.h"

#include "core/privacy/ledger/record_hashes.h"

#include <QDateTime>
#include <QFileInfo>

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

QByteArray fingerprintOf(const Dataset& data) {
    return RecordHashes({std::shared_ptr<void>(), &data}).fingerprint();
}

} // namespace understudy
