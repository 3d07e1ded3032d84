#include "core/data/month_names.h"

#include "core/data/spelling.h"

#include <QLocale>

#include <algorithm>
#include <array>
#include <unordered_map>
#include <vector>

namespace understudy {
namespace {

constexpr int monthsInYear = 12;

std::string nameFromLocale(const QLocale& locale, MonthForm form, int month) {
    const bool isShort = form == MonthForm::Short || form == MonthForm::ShortAlone;
    const QLocale::FormatType length = isShort ? QLocale::ShortFormat : QLocale::LongFormat;
    if (form == MonthForm::Short || form == MonthForm::Long)
        return locale.monthName(month, length).toStdString();
    return locale.standaloneMonthName(month, length).remove('.').toStdString();
}

/// A name in lower case, without its full stop.
std::string keyOfName(std::string_view name) {
    if (name.ends_with('.'))
        name.remove_suffix(1);
    if (!std::ranges::all_of(name, isLetter))
        return fromUtf8(name).toLower().toStdString();
    std::string key(name);
    for (char& c : key)
        c = static_cast<char>(c | ('a' ^ 'A'));
    return key;
}

struct MonthTable {
    MonthTable() {
        for (const Language& language : monthLanguages()) {
            const bool isEnglish = names.empty();
            const QLocale locale = isEnglish ? QLocale::c() : QLocale(fromUtf8(language.code));
            for (int form = 0; form < monthForms; ++form)
                addYear(locale, static_cast<MonthForm>(form), isEnglish);
        }
        add("Sept", 9).isEnglishShort = true;
        add("Mrz", 3); // As German spreadsheets write it.
    }

    void addYear(const QLocale& locale, MonthForm form, bool isEnglish) {
        for (int month = 1; month <= monthsInYear; ++month) {
            MonthWord& word = add(names.emplace_back(nameFromLocale(locale, form, month)), month);
            word.isEnglishShort |= isEnglish && form == MonthForm::Short;
            word.isEnglishLong |= isEnglish && form == MonthForm::Long;
        }
    }

    MonthWord& add(std::string_view name, int month) {
        const int index = 2 * static_cast<int>(words.size());
        return words.try_emplace(keyOfName(name), MonthWord{index, month}).first->second;
    }

    std::vector<std::string> names; ///< By language, form and month.
    std::unordered_map<std::string, MonthWord> words;
};

const MonthTable& monthTable() {
    static const MonthTable table;
    return table;
}

} // namespace

std::span<const Language> monthLanguages() {
    // No word names different months in two of these, so reading needs no language.
    static constexpr auto languages = std::to_array<Language>(
        {{"en", 0x409}, {"de", 0x407}, {"fr", 0x40c}, {"es", 0xc0a}, {"it", 0x410},
         {"pt", 0x416}, {"nl", 0x413}, {"sv", 0x41d}, {"da", 0x406}, {"nb", 0x414},
         {"fi", 0x40b}, {"pl", 0x415}, {"cs", 0x405}, {"ro", 0x418}, {"hu", 0x40e},
         {"tr", 0x41f}, {"ru", 0x419}, {"uk", 0x422}, {"el", 0x408}, {"id", 0x421}});
    return languages;
}

const std::string& monthName(int language, MonthForm form, int month) {
    const int year = language * monthForms + static_cast<int>(form);
    return monthTable().names.at(year * monthsInYear + month - 1);
}

int monthWordCount() {
    return 2 * static_cast<int>(monthTable().words.size());
}

std::optional<MonthWord> takeMonthWord(std::string_view& text, bool withStop) {
    const auto isInWord = [](char c) {
        return isLetter(c) || static_cast<unsigned char>(c) >= 0x80;
    };
    const auto length =
        static_cast<std::size_t>(std::ranges::find_if_not(text, isInWord) - text.begin());
    const auto& words = monthTable().words;
    const auto found = length < 3 ? words.end() : words.find(keyOfName(text.substr(0, length)));
    if (found == words.end())
        return {};
    MonthWord word = found->second;
    text.remove_prefix(length);
    if (withStop && text.starts_with('.')) {
        text.remove_prefix(1);
        ++word.index;
    }
    return word;
}

} // namespace understudy
