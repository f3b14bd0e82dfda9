// Package accounts manages users and the ways in which they prove who they are. It has a service for each subject:
// Users, API Keys, sign-in Sessions, Passwords and single SignOn. Reassignments moves the links of those who leave.
package accounts
