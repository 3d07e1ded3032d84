#include "app/gui/generate/search_dialog.h"

#include "core/methods/registry.h"
#include "core/privacy/accounting/interpretation.h"
#include "widgets/notice.h"
#include "widgets/parts.h"
#include "widgets/plot_view.h"

#include <QComboBox>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>

namespace understudy {
namespace {

QString hintFor(const OptionSpec& spec) {
    if (spec.type == OptionSpec::Type::Flag)
        return "true, false";
    return spec.type == OptionSpec::Type::Choice
               ? spec.choices.join(", ")
               : SearchDialog::tr("from %1 to %2").arg(readable(spec.min), readable(spec.max));
}

} // namespace

SearchDialog::SearchDialog(Session& session, QWidget* parent)
    : QDialog(parent),
      m_source(*session.source()),
      m_request(session.request()),
      m_pricing(new Job(session.jobs(), JobRunner::Lane::Quick, this)),
      m_law(new QComboBox),
      m_summary(new Notice),
      m_plot(new PlotView),
      m_search(primaryButton(
          m_source.practice
              ? tr("&Search")
              : tr("Spend ε = %1 and &search").arg(spentText(m_request.budget.epsilon())))) {
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle(tr("Search the options"));
    m_search->setObjectName("search");
    m_summary->setObjectName("price");
    // Enter in a field must not spend.
    m_search->setAutoDefault(false);
    auto* cancel = new QPushButton(tr("&Cancel"));
    cancel->setAutoDefault(false);
    auto* buttons = new QHBoxLayout;
    buttons->addStretch();
    buttons->addWidget(cancel);
    buttons->addWidget(m_search);

    auto* columns = new QHBoxLayout;
    columns->addWidget(makeGrid(), 1);
    columns->addWidget(m_plot, 1);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(20, 18, 20, 16);
    layout->setSpacing(12);
    layout->addWidget(headingLabel(tr("Try several settings, and keep the best"), 1.3));
    layout->addWidget(
        plainLabel(tr("Trying settings on private data spends privacy, so the whole search "
                      "shares your ε. List the values to try, with commas between them.")));
    layout->addLayout(columns, 1);
    layout->addWidget(m_summary);
    layout->addLayout(buttons);
    resize(940, 580);

    connect(cancel, &QPushButton::clicked, this, &QDialog::reject);
    connect(&session, &Session::sourceChanged, this, &QDialog::reject, Qt::QueuedConnection);
    connect(m_pricing, &Job::failed, m_summary, &Notice::setError);
    connect(m_search, &QPushButton::clicked, this, [this] {
        if (m_plan)
            emit searchWanted(*m_plan);
        accept();
    });
    price();
}

QWidget* SearchDialog::makeGrid() {
    const Method& method = m_request.method.isEmpty() ? recommendedMethod(m_source.data->kind)
                                                      : findMethod(m_request.method);
    auto* card = new Card(method.info().title);
    auto* form = new QFormLayout;
    for (const OptionSpec& spec : method.info().options) {
        if (!spec.canVary())
            continue;
        auto* values = new QLineEdit;
        values->setObjectName(spec.name);
        values->setPlaceholderText(hintFor(spec));
        values->setToolTip(plainToolTip(spec.help));
        form->addRow(plainCaption(spec.title), values);
        m_axes.emplace_back(spec.name, values);
        connect(values, &QLineEdit::textEdited, this, &SearchDialog::price);
    }
    m_law->addItem(tr("Whichever leaves more for each"));
    m_law->addItem(tr("Every setting once"), static_cast<int>(TrialLaw::EachOnce));
    m_law->addItem(tr("The best of a random number"), static_cast<int>(TrialLaw::Logarithmic));
    connect(m_law, &QComboBox::activated, this, &SearchDialog::price);
    form->addRow(tr("&Trials"), m_law);
    card->body()->addLayout(form);
    card->body()->addStretch();
    return scrolling(card);
}

void SearchDialog::price() {
    m_plan.reset();
    m_search->setEnabled(false);
    m_pricing->discard();
    TuneRequest request{m_request};
    for (const auto& [option, field] : m_axes) {
        QStringList values;
        for (const QString& value : field->text().split(','))
            values << value.trimmed();
        values.removeAll({});
        if (!values.isEmpty())
            request.grid.push_back({option, values});
    }
    if (m_law->currentData().isValid())
        request.law = static_cast<TrialLaw>(m_law->currentData().toInt());
    m_plot->clear(tr("What the search leaves for each trial appears here."));
    if (request.grid.empty())
        return m_summary->clear();
    m_pricing->start(
        {}, [source = m_source, request](const JobContext&) { return planTuning(source, request); },
        [this](const TunePlan& plan) { showPrice(plan); });
}

void SearchDialog::showPrice(const TunePlan& plan) {
    m_plan = plan;
    m_search->setEnabled(true);
    m_summary->setMessage(Notice::Kind::Information, plan.summary());
    m_plot->setChart(
        {.title = tr("What each trial gets"),
         .xTitle = tr("Way to spend the same total"),
         .yTitle = tr("ε of one trial"),
         .categories = {tr("Single run"), tr("Best only"), tr("All %1").arg(plan.settings.size())},
         .series = {{.style = Series::Style::Bars,
                     .x = {0, 1, 2},
                     .y = {m_request.budget.epsilon(), plan.trialEpsilonIfBest,
                           plan.trialEpsilonIfAll}}}});
}

} // namespace understudy
