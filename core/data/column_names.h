#pragma once

// What a column's name says about its cells. Names are public, so a run may go by them for free.

#include <QStringList>

namespace understudy {

/// The words of a name in lower case. It is split at punctuation, and before a capital that follows
/// a small letter.
QStringList wordsOf(const QString& name);

/// Any identifier: "ID", "patient_nbr", "orderId".
bool namedLikeIdentifier(const QString& name);
/// The id of a person, or of whatever the table is about: "patient_nbr", "MRN", "login", "idcode".
bool namedLikePersonId(const QString& name);
/// A person's name or a part of it: "name", "surname", "patient_name". Not "airport_name".
bool namedLikePersonName(const QString& name);
/// A part only, which many people share: "first_name", "surname".
bool namedLikePartOfName(const QString& name);
/// A way to reach someone: "e-mail", "phone_number", "address".
bool namedLikeContact(const QString& name);
bool namedLikeAddress(const QString& name);
/// "father", "child_no". Numbers under such a name are more often heights or birth orders than ids.
bool namedLikeRelative(const QString& name);
/// Something that one person has many of: "visit_id", "order_no".
bool namedLikeOccasion(const QString& name);
/// A word for a person alone: "patient", "attendee". Its cells may be names, ids, or yes and no.
bool namedLikePerson(const QString& name);
/// Something that stays the same for a person: "sex", "birth_year", "blood_type".
bool namedLikeTrait(const QString& name);
/// A place, a thing or a kind, which many people share: "ward_id", "Airport Name", "zone".
bool namedLikeThing(const QString& name);
/// A code whose size means nothing: "zip", "area_code".
bool namedLikeCode(const QString& name);
bool namedLikeDate(const QString& name);

} // namespace understudy
