// Package accounts manages users and the ways in which they prove who they are. It has a service for each subject:
// Users, API Keys, sign-in Sessions and Passwords. Reassignments moves the links of those who leave.
package accounts
