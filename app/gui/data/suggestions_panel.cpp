#include "app/gui/data/suggestions_panel.h"

#include "core/data/rules/rules.h"

#include <QHBoxLayout>
#include <QHeaderView>
#include <QLabel>
#include <QPushButton>
#include <QTreeWidget>

namespace understudy {
namespace {

/// What the suggestions depend on, so that adopting one starts no new search.
Request withoutRules(const Request& request) {
    Request plain{.schema = request.schema,
                  .label = request.label,
                  .unit = request.unit,
                  .rowsAreUnit = request.rowsAreUnit};
    plain.schema.rules.clear();
    for (ColumnSpec& spec : plain.schema.columns)
        spec.takenFromData = false;
    std::erase_if(plain.schema.columns,
                  [](const ColumnSpec& spec) { return spec == ColumnSpec{spec.name}; });
    return plain;
}

/// A linked table's rule may read its parent's columns, but is about one of its own, and declares
/// nothing of the parent's.
std::vector<SuggestedRule> suggestOwnRules(const TableSubject& subject, const Progress& progress) {
    const Inspection inspection = inspect(subject.source, subject.request, progress).showToHolder();
    std::vector<SuggestedRule> found =
        suggestRules(subject.source, subject.request, inspection, progress).showToHolder();
    const auto isAdded = [&](const QString& column) { return subject.added.contains(column); };
    std::erase_if(found, [&](const SuggestedRule& one) {
        return std::ranges::all_of(columnsOf(one.rule), isAdded) ||
               std::ranges::any_of(one.copied, isAdded, &ColumnSpec::name);
    });
    return found;
}

QString ruleInFull(const Rule& rule) {
    QStringList lines{describeRule(rule)};
    for (const QStringList& combination : rule.combinations)
        lines << combination.join(QStringLiteral("  →  "));
    return lines.join('\n');
}

} // namespace

SuggestionsPanel::SuggestionsPanel(ShownTable& table, DeclarationHistory& history)
    : Card(tr("Suggested rules")),
      m_table(table),
      m_history(history),
      m_searching(new Job(table.jobs(), JobRunner::Lane::Quick, this)),
      m_list(new QTreeWidget),
      m_status(hintLabel()),
      m_adopt(namedButton(tr("Ad&opt"), "adopt")),
      m_mark(holderOnlyMark()) {
    m_list->setObjectName("suggestions");
    m_list->setAccessibleName(tr("Suggested rules"));
    m_list->setHeaderLabels({tr("Rule"), tr("Obeyed by")});
    m_list->setRootIsDecorated(false);
    m_list->setAlternatingRowColors(true);
    m_list->setWordWrap(true);
    m_list->setSelectionMode(QAbstractItemView::ExtendedSelection);
    m_list->setStyleSheet("QTreeView::item { padding: 3px 0; }");
    m_list->header()->setStretchLastSection(false);
    m_list->header()->setSectionResizeMode(0, QHeaderView::Stretch);
    m_list->header()->setSectionResizeMode(1, QHeaderView::ResizeToContents);
    m_status->setObjectName("suggestionStatus");
    m_adopt->setEnabled(false);
    auto* under = new QHBoxLayout;
    under->addWidget(m_mark);
    under->addWidget(m_status, 1);
    under->addWidget(m_adopt);
    body()->addWidget(hintLabel(tr("Nearly all real rows obey these. Adopt only those that are "
                                   "common knowledge, since a rule is public.")));
    body()->addWidget(m_list, 1);
    body()->addLayout(under);

    connect(m_list, &QTreeWidget::itemSelectionChanged, this,
            [this] { m_adopt->setEnabled(!m_list->selectedItems().isEmpty()); });
    connect(m_adopt, &QPushButton::clicked, this, &SuggestionsPanel::adoptSelected);
    connect(m_searching, &Job::failed, this,
            [this](const Error& error) { m_status->setText(error.message()); });
    connect(&table, &ShownTable::sourceChanged, this, [this] {
        m_searching->discard();
        m_searched.reset();
        m_found.clear();
        m_list->clear();
    });
}

void SuggestionsPanel::showEvent(QShowEvent* event) {
    Card::showEvent(event);
    showRequest();
}

void SuggestionsPanel::showRequest() {
    if (!isVisible() || !m_table.isDeclarable())
        return;
    m_mark->setVisible(m_table.isPrivate());
    if (const Request request = withoutRules(m_table.request()); m_searched != request)
        search(request);
    listSuggestions();
}

void SuggestionsPanel::search(const Request& request) {
    m_searched = request;
    m_found.clear();
    m_status->setText(tr("Looking for rules…"));
    m_searching->start(
        {},
        [look = m_table.look(), request](const JobContext& job) {
            return suggestOwnRules(look.subject(request), job.progress);
        },
        [this](std::vector<SuggestedRule> found) {
            m_found = std::move(found);
            m_status->setText(m_found.empty() ? tr("No rule stands out.") : QString());
            listSuggestions();
        });
}

void SuggestionsPanel::listSuggestions() {
    m_list->clear();
    for (std::size_t place = 0; place < m_found.size(); ++place) {
        const SuggestedRule& one = m_found[place];
        if (std::ranges::count(m_table.request().schema.rules, one.rule) > 0)
            continue;
        auto* item =
            new QTreeWidgetItem(m_list, {one.description.simplified(),
                                         shareText(one.records - one.breaks, one.records)});
        item->setData(0, Qt::UserRole, static_cast<int>(place));
        item->setTextAlignment(1, Qt::AlignRight | Qt::AlignVCenter);
        item->setToolTip(0, plainToolTip(ruleInFull(one.rule)));
        item->setToolTip(1, plainToolTip(tr("%1 of %2 real rows break it.")
                                             .arg(countText(one.breaks), countText(one.records))));
    }
    // Qt repaints only the rows that were selected, when a list is refilled at once.
    m_list->viewport()->update();
}

void SuggestionsPanel::adoptSelected() {
    std::vector<SuggestedRule> chosen;
    QStringList copying;
    for (const QTreeWidgetItem* item : m_list->selectedItems()) {
        const SuggestedRule& one =
            chosen.emplace_back(m_found.at(item->data(0, Qt::UserRole).toInt()));
        if (!one.copied.empty())
            copying << ruleInFull(one.rule);
    }
    if (!copying.isEmpty() && m_table.isPrivate() &&
        !confirm(this, tr("Are the values in these rules public?"),
                 tr("They are copied from the real records, and will appear in what you export "
                    "without any protection. The report's headline will say that the guarantee "
                    "rests on your statement. Where a rule lists combinations, rarer values than "
                    "those will count as missing."),
                 tr("I state that they are public"), copying.join("\n\n")))
        return;
    m_history.change(tr("adopt rules"), [&](Request& to) {
        for (const SuggestedRule& one : chosen)
            adoptRule(to.schema, one);
    });
}

} // namespace understudy
