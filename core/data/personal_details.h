#pragma once

// Cells that point to a person: names, e-mail addresses, phone numbers and street addresses.

#include <QStringList>

#include <string_view>

namespace understudy {

bool isGivenName(const QString& word);
bool isSurname(const QString& word);

/// Each of these judges one cell by itself.
bool looksLikeEmail(std::string_view text);
/// With the plus sign, brackets or groups that tell it from another number.
bool looksLikePhone(std::string_view text);
bool looksLikeStreetAddress(const QString& text);
/// Two to four words with capitals, of which none is a usual word for a place or a thing.
bool isShapedLikeName(const QString& text);
/// The same with a title, or a known given name where that belongs.
bool looksLikeName(const QString& text);

enum class PersonalDetail { None, Name, Email, Phone, Address };

/// What a column with these distinct values mostly holds. "Victoria Cross" alone cannot be told
/// from a name, so the values are judged together, and with the column's name.
PersonalDetail personalDetailOf(const QString& column, const QStringList& values);

/// Whether a column whose whole numbers all lie within these bounds holds bare phone numbers: all
/// have ten, eleven or twelve digits, and they are no times.
bool spansPhoneNumbers(const QString& column, double min, double max);

/// "people's names", "e-mail addresses" and so on.
QString describeDetail(PersonalDetail detail);

} // namespace understudy
