// Package accounts manages users, teams and the ways in which they prove who they are. It has a service for each
// subject: Users, Teams, API Keys, sign-in Sessions, Passwords and single SignOn. Owners looks up the user or the team
// that a request names, and Reassignments moves all links of one to another.
package accounts
