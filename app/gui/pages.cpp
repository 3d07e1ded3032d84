#include "app/gui/budget/budget_page.h"
#include "app/gui/data/data_page.h"
#include "app/gui/evaluate/evaluate_page.h"
#include "app/gui/explore/explore_page.h"
#include "app/gui/export/export_page.h"
#include "app/gui/generate/generate_page.h"
#include "app/gui/learn/learn_page.h"
#include "app/gui/sites/sites_page.h"
#include "app/gui/start/start_page.h"
#include "app/gui/tradeoff/tradeoff_page.h"

namespace understudy {

std::vector<Page*> makePages(Session& session) {
    std::vector<Page*> pages;
    pages.push_back(new StartPage(session));
    pages.push_back(new DataPage(session));
    pages.push_back(new GeneratePage(session));
    pages.push_back(new ExplorePage(session));
    pages.push_back(new EvaluatePage(session));
    pages.push_back(new TradeoffPage(session));
    pages.push_back(new BudgetPage(session));
    pages.push_back(new ExportPage(session));
    pages.push_back(new SitesPage(session));
    pages.push_back(new LearnPage(session));
    return pages;
}

} // namespace understudy
