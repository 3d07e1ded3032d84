#include "widgets/checklist_view.h"

#include "widgets/parts.h"

#include <QHBoxLayout>
#include <QLabel>
#include <QPushButton>

#include <array>

namespace understudy {
namespace {

constexpr std::size_t mostChecksShown = 6;

/// The check's weight in words and in colour.
QLabel* weightBadge(Check::Weight weight) {
    const std::array<std::pair<QString, const char*>, 3> looks{
        {{ChecklistView::tr("Stops the run"), "208, 69, 42"},
         {ChecklistView::tr("Harms the result"), "230, 159, 0"},
         {ChecklistView::tr("Minor"), "128, 136, 148"}}};
    const auto& [text, colour] = looks.at(static_cast<std::size_t>(weight));
    auto* badge = new QLabel(text);
    badge->setAlignment(Qt::AlignCenter);
    badge->setStyleSheet(
        QStringLiteral("background: rgba(%1, 60); border-radius: 4px; padding: 3px 0;")
            .arg(colour));
    badge->setFixedWidth(badge->fontMetrics().horizontalAdvance(looks[1].first) + 20);
    return badge;
}

/// Such as: in visits: ward, payer and 3 more.
QString placeOf(const Check& check) {
    constexpr qsizetype mostNamed = 6;
    constexpr qsizetype longest = 44;
    QStringList names;
    for (const QString& column : check.columns.mid(0, mostNamed)) {
        const QString name = column.simplified();
        names << (name.size() > longest ? name.left(longest / 2) + u'…' + name.right(longest / 2)
                                        : name);
    }
    QString text = names.join(", ");
    if (check.columns.size() > mostNamed)
        text = ChecklistView::tr("%1 and %2 more")
                   .arg(text, QString::number(check.columns.size() - mostNamed));
    if (check.table.isEmpty())
        return text;
    return text.isEmpty() ? ChecklistView::tr("In %1").arg(check.table)
                          : ChecklistView::tr("In %1: %2").arg(check.table, text);
}

} // namespace

ChecklistView::ChecklistView(QWidget* parent) : QScrollArea(parent) {
    setWidgetResizable(true);
    setFrameShape(NoFrame);
    setFocusPolicy(Qt::NoFocus);
    setAccessibleName(tr("Things to check"));
}

void ChecklistView::setChecks(std::vector<Check> checks) {
    m_checks = std::move(checks);
    m_message = tr("Nothing stands out.");
    rebuild();
}

void ChecklistView::clear(const QString& message) {
    m_checks.clear();
    m_message = message;
    m_showsAll = false;
    rebuild();
}

void ChecklistView::rebuild() {
    auto* content = new QWidget;
    auto* layout = new QVBoxLayout(content);
    layout->setContentsMargins({});
    const std::size_t shown =
        m_showsAll || m_checks.size() <= mostChecksShown + 1 ? m_checks.size() : mostChecksShown;
    for (std::size_t index = 0; index < shown; ++index)
        layout->addWidget(makeRow(m_checks[index], static_cast<int>(index) + 1));
    if (m_checks.empty())
        layout->addWidget(hintLabel(m_message));
    if (shown < m_checks.size()) {
        QPushButton* more =
            namedButton(tr("Show %1 more").arg(m_checks.size() - shown), "moreChecks");
        connect(more, &QPushButton::clicked, this, [this] {
            m_showsAll = true;
            rebuild();
        });
        layout->addWidget(more, 0, Qt::AlignLeft);
    }
    layout->addStretch();
    // One of the old buttons may be what asked for this.
    if (QWidget* old = takeWidget())
        old->deleteLater();
    setWidget(content);
}

QWidget* ChecklistView::makeRow(const Check& check, int number) {
    auto* words = new QVBoxLayout;
    words->setSpacing(1);
    QLabel* headline = headingLabel(check.headline, 1);
    headline->setWordWrap(true);
    words->addWidget(headline);
    if (const QString place = placeOf(check); !place.isEmpty())
        words->addWidget(plainLabel(place));
    words->addWidget(hintLabel(check.advice));
    auto* row = new QHBoxLayout;
    row->setSpacing(12);
    row->addWidget(weightBadge(check.weight), 0, Qt::AlignVCenter);
    row->addLayout(words, 1);
    for (const Mend mend : check.mends) {
        const bool dropsSeveral = mend == Mend::Drop && check.columns.size() > 1;
        auto* button = new QPushButton(dropsSeveral ? tr("Drop all %1").arg(check.columns.size())
                                                    : mendTitle(mend));
        button->setAccessibleDescription(check.headline);
        connect(button, &QPushButton::clicked, this,
                [this, check, mend] { emit mendWanted(check, mend); });
        row->addWidget(button, 0, Qt::AlignVCenter);
    }
    auto* card = new Card;
    card->setObjectName(QStringLiteral("check%1").arg(number));
    card->setAccessibleName(check.headline);
    card->setToolTip(plainToolTip(check.details.join('\n')));
    card->body()->setContentsMargins(12, 8, 12, 8);
    card->body()->addLayout(row);
    return card;
}

} // namespace understudy
