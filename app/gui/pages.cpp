#include "app/gui/budget_page.h"
#include "app/gui/data_page.h"
#include "app/gui/evaluate_page.h"
#include "app/gui/explore_page.h"
#include "app/gui/export_page.h"
#include "app/gui/generate_page.h"
#include "app/gui/learn_page.h"
#include "app/gui/sites_page.h"
#include "app/gui/start_page.h"
#include "app/gui/tradeoff_page.h"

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
