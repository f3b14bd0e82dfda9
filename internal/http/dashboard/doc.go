// Package dashboard serves the web interface, which is "/" and the pages under /-/. It translates between HTML forms
// and the services, and holds no business rules. Every page works without JavaScript.
//
// # How a request is served
//
// routes.go maps each path to a handler and the permission that it needs. middleware.go wraps the HTTP request in a
// request, and checks the session (session.go), the origin and the CSRF token (csrf.go) and the permission. The handler
// then reads request.form, calls a service, and ends in one of these ways (response.go):
//
//   - render shows a page;
//   - redirect follows a successful POST, and can leave a flash message for the next page (flash.go);
//   - rejectForm shows the form again, with the error beside the input that caused it;
//   - returning an error shows the error page.
//
// # What every form gets
//
// A form that is registered with formRoute acts once however often it is submitted (repeat.go), and keeps its input if
// the session has ended (session_expiry.go). An action that needs a confirmation uses confirmedRoute (confirm.go). A
// form that edits an object uses edit, so that it overwrites nobody's changes (edit_form.go).
//
// # Teams
//
// Every request has a selected owner, which is a team, a user or the default (selected_owner.go). It comes from the
// URL, or from the link or the team that the page is about. The layout shows it in a switch (owner_switch.go). A
// template keeps it in its links with .WithSelected, and asks .CanForSelected what to offer.
//
// # Adding a page
//
// keys.go and templates/keys.html are the smallest complete example.
//
//  1. Write templates/NAME.html, which defines "title" and "main". Its dot is a view (view.go). It may use the
//     templates in templates/parts and the functions in templates.go. Every POST form must include "form-tokens".
//  2. Declare a struct for the page's data, which the template reads as .Data, and a handler that renders it.
//  3. Register the handler in routes.go.
//  4. Add the route to the lists in access_test.go, the page to pages_test.go and e2e/browser_layout_test.go, and each
//     form to repeat_test.go.
//
// The Content-Security-Policy forbids inline styles and scripts, so those go in the assets folder.
package dashboard
