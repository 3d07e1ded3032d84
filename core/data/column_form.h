#pragma once

#include <QStringList>

#include <optional>
#include <vector>

class QJsonObject;
class QJsonValue;

namespace understudy {

/// How a typed file or a database stores a column's cells.
enum class Storage {
    Unknown,
    Text,
    Boolean,
    Integer,
    Real,
    Decimal,
    Date,
    DateTime,
    Time,
    Duration
};

/// Cells, spelt as a Dataset holds them, each with what it stands for.
using ValueLabels = std::vector<std::pair<QString, QString>>;

/// What a typed file declares of a column. It is public, so a reader leaves out whatever follows
/// from the records, such as the length of the longest text.
struct ColumnForm {
    Storage storage = Storage::Unknown;
    /// Every cell is of that type. In SQLite, for one, a column's type is only a preference.
    bool isEnforced = true;
    int bits = 64; ///< Of an Integer or a Real.
    bool isUnsigned = false;
    int digits = 0; ///< Of a Decimal, in all.
    /// The decimals of a Decimal, or of a second. Such cells are counted in units of the last one.
    int scale = 0;
    /// Where the cells of a DateTime are moments and not readings of a clock: the zone that they
    /// are shown and modelled in.
    QString timeZone;
    /// Above 0 for a categorical column: the bits of its index. Its levels are not public.
    int factorBits = 0;
    bool isOrdered = false; ///< Those levels have an order.

    QString label; ///< What the column holds, in words.
    /// Empty unless the holder has stated that the file's value labels are public.
    ValueLabels valueLabels;
    /// The cells that give a reason for a missing value, such as ".a" or "99".
    QStringList missingCodes;
    std::optional<std::pair<double, double>> missingRange; ///< All numbers in it are missing.

    /// The family of formats that the next two are spelt for, such as "stata". Others ignore them.
    QString family;
    QString native; ///< Its own name for the type.
    QString display;

    bool holdsNumbers() const {
        return storage == Storage::Integer || storage == Storage::Real ||
               storage == Storage::Decimal;
    }
    bool operator==(const ColumnForm&) const = default;
};

/// ".a" to ".z" and "._", which Stata and SAS have beside the plain missing value.
QStringList taggedMissingCodes();

/// A few words for people, such as "32-bit integer".
QString describeStorage(const ColumnForm& form);

QJsonObject formToJson(const ColumnForm& form);
/// `json` comes from a file: throws BadInput unless it is a sound form.
ColumnForm formFromJson(const QJsonValue& json);

} // namespace understudy
