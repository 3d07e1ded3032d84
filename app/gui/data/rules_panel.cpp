#include "app/gui/data/rules_panel.h"

#include "core/data/rules/rules.h"
#include "widgets/parts.h"

#include <QComboBox>
#include <QHBoxLayout>
#include <QHeaderView>
#include <QLabel>
#include <QListWidget>
#include <QPushButton>
#include <QTableWidget>

namespace understudy {
namespace {

constexpr int mostColumns = 3;

QString missingCell() {
    return RulesPanel::tr("(missing)");
}

} // namespace

RulesPanel::RulesPanel(Session& session, DeclarationHistory& history)
    : m_session(session),
      m_history(history),
      m_rules(new QListWidget),
      m_kind(new QComboBox),
      m_help(hintLabel()),
      m_combinations(new QTableWidget(1, mostColumns)),
      m_mark(holderOnlyMark()) {
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(0, 10, 0, 0);
    layout->addWidget(makeList(), 1);
    layout->addWidget(makeForm(), 1);
}

QWidget* RulesPanel::makeList() {
    m_rules->setObjectName("rules");
    m_rules->setAccessibleName(tr("Rules"));
    m_rules->setWordWrap(true);
    m_rules->setSpacing(3);
    auto* remove = new QPushButton(tr("Re&move"));
    remove->setEnabled(false);
    connect(m_rules, &QListWidget::currentRowChanged, this, &RulesPanel::editRule);
    connect(m_rules, &QListWidget::currentRowChanged, remove,
            [remove](int row) { remove->setEnabled(row >= 0); });
    connect(remove, &QPushButton::clicked, this, [this] {
        m_history.change(tr("remove a rule"), [this](Request& to) {
            to.schema.rules.erase(to.schema.rules.begin() + m_rules->currentRow());
        });
    });
    auto* card = new Card(tr("Rules that every synthetic row obeys"));
    card->body()->addWidget(hintLabel(tr("Rules are public, and cost no budget.")));
    card->body()->addWidget(m_rules, 1);
    auto* under = new QHBoxLayout;
    under->addWidget(remove);
    under->addStretch();
    under->addWidget(m_mark);
    card->body()->addLayout(under);
    return card;
}

QWidget* RulesPanel::makeForm() {
    m_kind->setAccessibleName(tr("Kind of rule"));
    m_kind->addItems({tr("One column is at most another"), tr("Only these combinations occur"),
                      tr("These combinations never occur")});
    connect(m_kind, &QComboBox::currentIndexChanged, this, &RulesPanel::fitForm);
    auto* columns = new QHBoxLayout;
    for (int place = 1; place <= mostColumns; ++place) {
        auto* box = m_columns.emplace_back(new QComboBox);
        box->setObjectName(QStringLiteral("ruleColumn%1").arg(place));
        box->setAccessibleName(tr("Column %1 of the rule").arg(place));
        box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
        connect(box, &QComboBox::currentIndexChanged, this, &RulesPanel::fitForm);
        columns->addWidget(box, 1);
    }
    m_combinations->setAccessibleName(tr("Combinations"));
    m_combinations->horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);
    // There is always an empty row to type the next combination into.
    connect(m_combinations, &QTableWidget::cellChanged, this, [this](int row) {
        m_combinations->setRowCount(std::max(m_combinations->rowCount(), row + 2));
    });

    auto* add = new QPushButton(tr("&Add the rule"));
    add->setObjectName("addRule");
    connect(add, &QPushButton::clicked, this, [this] {
        m_history.change(tr("add a rule"), [rule = ruleInForm()](Request& to) {
            if (std::ranges::find(to.schema.rules, rule) == to.schema.rules.end())
                to.schema.rules.push_back(rule);
        });
    });
    auto* replace = new QPushButton(tr("Re&place the selected rule"));
    replace->setEnabled(false);
    connect(m_rules, &QListWidget::currentRowChanged, replace, [this, replace](int row) {
        replace->setEnabled(row >= 0 &&
                            m_session.request().schema.rules[row].columns.size() <= mostColumns);
    });
    connect(replace, &QPushButton::clicked, this, [this] {
        m_history.change(tr("change a rule"), [this](Request& to) {
            to.schema.rules.at(m_rules->currentRow()) = ruleInForm();
        });
    });
    auto* buttons = new QHBoxLayout;
    buttons->addStretch();
    buttons->addWidget(replace);
    buttons->addWidget(add);

    auto* card = new Card(tr("Write a rule"));
    card->body()->addWidget(m_kind);
    card->body()->addLayout(columns);
    card->body()->addWidget(m_help);
    card->body()->addWidget(m_combinations, 100);
    card->body()->addLayout(buttons);
    card->body()->addStretch(1);
    return card;
}

void RulesPanel::showColumns() {
    const Source* source = m_session.source();
    for (QComboBox* box : m_columns) {
        box->clear();
        box->addItem(tr("Choose a column"), QString());
        for (const QString& name : source ? source->data->outline().columns : QStringList())
            box->addItem(name.simplified(), name);
    }
    m_combinations->clearContents();

    fitForm();
}

void RulesPanel::showRules(const std::vector<std::size_t>& breaks) {
    m_mark->setVisible(m_session.isPrivate() && !breaks.empty());
    m_rules->setCurrentRow(-1);
    m_rules->clear();
    const std::vector<Rule>& rules = m_session.request().schema.rules;
    for (std::size_t index = 0; index < rules.size(); ++index) {
        QString text = describeRule(rules[index]);
        if (index < breaks.size())
            text += '\n' + tr("Real rows that break it: %1").arg(countText(breaks[index]));
        m_rules->addItem(text);
    }
}

void RulesPanel::fitForm() {
    const bool ordered = m_kind->currentIndex() == static_cast<int>(Rule::Kind::AtMost);
    m_columns.back()->setVisible(!ordered);
    m_combinations->setVisible(!ordered);
    m_help->setText(ordered
                        ? tr("The first column is never above the second, as a day of admission "
                             "is never after the day of discharge.")
                        : tr("Type one combination on each row. Write %1 for a missing cell.")
                              .arg(missingCell()));
    QStringList headers;
    for (int place = 0; place < mostColumns; ++place) {
        headers << m_columns[place]->currentText();
        m_combinations->setColumnHidden(place, m_columns[place]->currentIndex() <= 0);
    }
    m_combinations->setHorizontalHeaderLabels(headers);
}

void RulesPanel::editRule(int index) {
    if (index < 0)
        return;
    const Rule& rule = m_session.request().schema.rules.at(index);
    m_kind->setCurrentIndex(static_cast<int>(rule.kind));
    m_combinations->clearContents();
    m_combinations->setRowCount(static_cast<int>(rule.combinations.size()) + 1);
    for (int place = 0; place < mostColumns; ++place) {
        m_columns[place]->setCurrentIndex(m_columns[place]->findData(rule.columns.value(place)));
        for (int row = 0; place < rule.columns.size() && row < m_combinations->rowCount() - 1;
             ++row) {
            const QString text = rule.combinations[row].value(place);
            m_combinations->setItem(row, place,
                                    new QTableWidgetItem(text.isEmpty() ? missingCell() : text));
        }
    }
}

Rule RulesPanel::ruleInForm() const {
    Rule rule{static_cast<Rule::Kind>(m_kind->currentIndex())};
    std::vector<int> places;
    for (int place = 0; place < mostColumns; ++place) {
        if (!m_columns[place]->isHidden() && m_columns[place]->currentIndex() > 0) {
            places.push_back(place);
            rule.columns << m_columns[place]->currentData().toString();
        }
    }
    for (int row = 0; rule.kind != Rule::Kind::AtMost && row < m_combinations->rowCount(); ++row) {
        QStringList texts;
        bool filled = false;
        for (const int place : places) {
            const QTableWidgetItem* item = m_combinations->item(row, place);
            const QString text = item ? item->text().trimmed() : QString();
            filled = filled || !text.isEmpty();
            texts << (text == missingCell() ? QString() : text);
        }
        if (filled)
            rule.combinations.push_back(texts);
    }
    return rule;
}

} // namespace understudy
