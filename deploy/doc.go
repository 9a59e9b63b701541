// Package deploy holds the image, the Compose file and the CloudFormation template, and only tests of them.
package deploy
