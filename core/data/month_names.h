#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace understudy {

struct Language {
    std::string_view code; ///< ISO 639-1.
    int windowsId = 0;     ///< What a spreadsheet's format calls it.
};

/// The languages whose month names are known. The first is English. A language is given by its
/// index here.
std::span<const Language> monthLanguages();

/// Some languages inflect a month's name beside a day, or abbreviate it with a full stop there.
enum class MonthForm { Short, Long, ShortAlone, LongAlone };
constexpr int monthForms = 4;

/// The name of a month from 1 to 12, in UTF-8.
const std::string& monthName(int language, MonthForm form, int month);

/// A word that names a month in some language.
struct MonthWord {
    int index = 0; ///< Below monthWordCount(). With and without a full stop it is two words.
    int month = 0;
    bool isEnglishShort = false;
    bool isEnglishLong = false;
};
int monthWordCount();

/// Takes a month's name in any language and case from the front of `text`, and if `withStop` the
/// full stop after it.
std::optional<MonthWord> takeMonthWord(std::string_view& text, bool withStop = true);

} // namespace understudy
