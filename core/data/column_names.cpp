#include "core/data/column_names.h"

#include "core/data/spelling.h"

#include <QRegularExpression>

#include <algorithm>

namespace understudy {
namespace {

constexpr std::string_view people =
    " applicant attendee author beneficiary borrower buyer caller candidate cardholder child "
    "citizen claimant client clinician contact customer cust doctor donor driver employee emp "
    "father guest holder individual inmate learner member mother nurse owner parent participant "
    "passenger pat patient person physician player policyholder pupil recipient resident "
    "respondent rider sender spouse staff student subj subject subscriber teacher tenant user "
    "visitor volunteer voter worker kunde patienten personen teilnehmer cliente paciente ";
constexpr std::string_view things =
    " agency airline airport amount area article assets block book borough branch brand breed "
    "building bytes cap carrier category center centre channel city class clinic cluster college "
    "comment company country county course currency department dept description destination "
    "diagnosis disposition district dolocation drug event facility fips flight gdp geoid grade "
    "group hospital icd industry item lab language level location make manufacturer message model "
    "movie ndc neighborhood neighbourhood note occupation organisation organization origin place "
    "plan postcode price procedure product province psu pulocation puma race rate ratecode reason "
    "region remark revenue route school sector shop site sku source species stage state station "
    "status stop store strata stratum supplier team test text title town tract type unit "
    "university upc vendor ward zip zipcode zone ";
constexpr std::string_view addresses = " address addr adresse street ";
constexpr std::string_view nameParts =
    " first last given family middle maiden sur fore nick vor nach ";

bool isAmong(const QString& word, std::string_view words) {
    return isOneOf(word.toStdString(), words);
}

bool hasWordAmong(const QString& name, std::string_view words) {
    return std::ranges::any_of(wordsOf(name), [&](const QString& word) {
        return isAmong(word, words) || (word.endsWith('s') && isAmong(word.chopped(1), words));
    });
}

/// Whether the name ends in one of `stems` and then one of `endings`, with or without a gap.
bool endsInCompound(const QStringList& words, std::string_view stems,
                    std::initializer_list<const char*> endings) {
    for (qsizetype first = 0; first < words.size(); ++first) {
        const QString joined = words.mid(first).join("");
        for (const char* ending : endings) {
            if (joined.endsWith(ending) && isAmong(joined.chopped(qstrlen(ending)), stems))
                return true;
        }
    }
    return false;
}

} // namespace

QStringList wordsOf(const QString& name) {
    QString spaced;
    QChar before;
    for (const QChar c : name) {
        if (c.isUpper() && before.isLower())
            spaced += ' ';
        spaced += c.isLetterOrNumber() ? c.toLower() : QChar(' ');
        before = c;
    }
    return spaced.split(' ', Qt::SkipEmptyParts);
}

bool namedLikeIdentifier(const QString& name) {
    const QStringList words = wordsOf(name);
    constexpr std::string_view numbered =
        " account card case invoice order phone policy record row serial ticket ";
    return !words.isEmpty() &&
           (namedLikePersonId(name) || endsInCompound(words, numbered, {"id", "number", "num"}) ||
            words.front() == "id" ||
            isAmong(words.join(""), " index row rownames rownum unnamed0 ") ||
            isAmong(words.back(), " id identifier uuid guid key nbr no nr "));
}

bool namedLikePersonId(const QString& name) {
    const QStringList words = wordsOf(name);
    return !words.isEmpty() &&
           (endsInCompound(words, people,
                           {"id", "uid", "uuid", "identifier", "nbr", "no", "nr", "number", "num",
                            "nummer", "key", "ref"}) ||
            endsInCompound(
                words, " patient person participant subject customer client employee respondent ",
                {"code"}) ||
            endsInCompound(words, " nhs passport national socialsecurity medicalrecord ",
                           {"id", "no", "number"}) ||
            isAmong(words.back(), " mrn ssn ") ||
            isAmong(words.join(""), " id idcode idno idnum idnumber pid uid seqn usubjid login "
                                    "loginid loginname username "));
}

bool namedLikePartOfName(const QString& name) {
    const QStringList words = wordsOf(name);
    return endsInCompound(words, nameParts, {"name", "names"}) ||
           isAmong(words.join(""),
                   " fname lname namefirst namelast prenom prénom apellido apellidos cognome ");
}

bool namedLikePersonName(const QString& name) {
    const QStringList words = wordsOf(name);
    return namedLikePartOfName(name) || endsInCompound(words, people, {"name"}) ||
           endsInCompound(words, " full ", {"name"}) ||
           isAmong(words.join(""), " name nom nombre 姓名 氏名 이름 ");
}

bool namedLikeAddress(const QString& name) {
    return endsInCompound(wordsOf(name), addresses, {"", "1", "2", "line1", "line2"});
}

bool namedLikeContact(const QString& name) {
    constexpr std::string_view contacts =
        " email mail phone telephone telefon tel mobile cellphone fax msisdn ";
    return namedLikeAddress(name) ||
           endsInCompound(wordsOf(name), contacts, {"", "1", "2", "no", "nr", "num", "number"});
}

bool namedLikeRelative(const QString& name) {
    return isAmong(wordsOf(name).value(0), " child father mother parent spouse ");
}

bool namedLikeOccasion(const QString& name) {
    return hasWordAmong(name, " admission appointment claim encounter entry episode event invoice "
                              "order sample session stay transaction trip visit ");
}

bool namedLikePerson(const QString& name) {
    return isAmong(wordsOf(name).join(""), people) || isAmong(name, " who ");
}

bool namedLikeTrait(const QString& name) {
    return hasWordAmong(name,
                        " sex gender female male geschlecht sexe sexo birth birthdate birthday "
                        "birthyear born dob yob age race ethnicity nationality blood diagnosis "
                        "condition disease illness height postcode ");
}

bool namedLikeThing(const QString& name) {
    return hasWordAmong(name, things) && !isAmong(wordsOf(name).back(), people);
}

bool namedLikeCode(const QString& name) {
    const QStringList words = wordsOf(name);
    static const QRegularExpression coding(
        R"(^(?:diag|diagnosis|dx|icd|cpt|drg|naics|isco|nace|sic)\d*$)");
    // "diag_1" is a code, and "age_at_diag" or "diagnosis_year" is none.
    const auto isNumber = [](const QString& word) { return word[0].isDigit(); };
    return !words.isEmpty() &&
           (isAmong(words.back(), " code zip zipcode postcode plz fips ") ||
            (words[0].contains(coding) && std::all_of(words.begin() + 1, words.end(), isNumber)));
}

bool namedLikeDate(const QString& name) {
    return hasWordAmong(name, " date datum fecha dob ");
}

} // namespace understudy
