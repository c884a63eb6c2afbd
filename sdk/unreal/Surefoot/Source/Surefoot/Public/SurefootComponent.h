// NOT COMPILED AGAINST THE ENGINE. It is written for Unreal 5.3 and later, and may need small fixes.

#pragma once

#include "CoreMinimal.h"
#include "Components/ActorComponent.h"
#include "SurefootTypes.h"
#include "SurefootComponent.generated.h"

struct surefoot;
class UTextureRenderTarget2D;

DECLARE_DYNAMIC_MULTICAST_DELEGATE(FSurefootEvent);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_OneParam(FSurefootResetEvent, int32, Seed);

/** A level's link to a trainer. Give a level one. Each node is the call of that name in surefoot.h. */
UCLASS(ClassGroup = "Surefoot", meta = (BlueprintSpawnableComponent))
class SUREFOOT_API USurefootComponent : public UActorComponent
{
	GENERATED_BODY()

public:
	UPROPERTY(EditAnywhere, Category = "Surefoot")
	TArray<FSurefootGroup> Groups;

	/** The teams' names, if there are any. Two are the game's sides, in this order. */
	UPROPERTY(EditAnywhere, Category = "Surefoot|Teams")
	TArray<FString> Teams;

	/** What Set State shows of the whole level. Only critics see it. */
	UPROPERTY(EditAnywhere, Category = "Surefoot|Teams")
	TArray<FSurefootField> StateFields;

	/** The level's episodes are not meant to end. Turn it off for a level that plays matches. */
	UPROPERTY(EditAnywhere, Category = "Surefoot")
	bool bEndless = true;

	/** IP:PORT. Empty is SUREFOOT_ADDRESS, or else the default. */
	UPROPERTY(EditAnywhere, Category = "Surefoot")
	FString Address;

	/** The names that the trainer takes as env.NAME. */
	UPROPERTY(EditAnywhere, Category = "Surefoot")
	TArray<FString> NumberOptions;

	/** The fixed time step. With a trainer, ticks follow each other as fast as they can. */
	UPROPERTY(EditAnywhere, Category = "Surefoot|Time", meta = (ClampMin = 1))
	int32 TicksPerSecond = 60;

	UPROPERTY(EditAnywhere, Category = "Surefoot|Time", meta = (ClampMin = 1))
	int32 TicksPerDecision = 6;

	/** How long a frame waits for the trainer, before it is drawn with the game paused. */
	UPROPERTY(EditAnywhere, Category = "Surefoot|Time", meta = (ClampMin = 0, Units = "ms"))
	int32 Patience = 30;

	/** Begin an episode: place every agent, and Join it. */
	UPROPERTY(BlueprintAssignable, Category = "Surefoot")
	FSurefootResetEvent OnReset;

	/** Apply each agent's Action. */
	UPROPERTY(BlueprintAssignable, Category = "Surefoot")
	FSurefootEvent OnAct;

	/** Reward, End and Ask. It follows OnReset at once, and OnAct after a decision's ticks. */
	UPROPERTY(BlueprintAssignable, Category = "Surefoot")
	FSurefootEvent OnReport;

	/** With no trainer, a decision's worth of game time has passed: let an exported policy act. */
	UPROPERTY(BlueprintAssignable, Category = "Surefoot")
	FSurefootEvent OnDecideAlone;

	UFUNCTION(BlueprintCallable, Category = "Surefoot")
	int32 Join(const FString& Name, const FString& Group = TEXT("default"));

	UFUNCTION(BlueprintCallable, Category = "Surefoot|Teams")
	int32 JoinTeam(const FString& Name, const FString& Team, const FString& Group = TEXT("default"));

	/** Pays the whole amount to each member, living or not. */
	UFUNCTION(BlueprintCallable, Category = "Surefoot|Teams")
	void RewardTeam(const FString& Team, double Amount);

	/** Win and Tie pay nothing, and end nothing. Call Over too. */
	UFUNCTION(BlueprintCallable, Category = "Surefoot|Teams")
	void Win(const FString& Team);

	UFUNCTION(BlueprintCallable, Category = "Surefoot|Teams")
	void Tie();

	/** The values of State Fields, end to end. Call it in every On Report. */
	UFUNCTION(BlueprintCallable, Category = "Surefoot|Teams")
	void SetState(const TArray<float>& Values);

	/** Gives one of its group's Images for the agent's next Ask, or End as truncated. Each of those needs all afresh. */
	UFUNCTION(BlueprintCallable, Category = "Surefoot|Observations")
	void SetImage(int32 Agent, const FString& Name, const TArray<uint8>& Pixels);

	/** SetImage from a render target of the image's size, as red, green and blue. Call Capture Scene first. */
	UFUNCTION(BlueprintCallable, Category = "Surefoot|Observations")
	void SetImageFromRenderTarget(int32 Agent, const FString& Name, UTextureRenderTarget2D* Target);

	/** With Legal empty, every choice is. */
	UFUNCTION(BlueprintCallable, Category = "Surefoot", meta = (AutoCreateRefTerm = "Legal"))
	void Ask(int32 Agent, const TArray<float>& Observation, const TArray<bool>& Legal);

	/** Empty until the agent's first Ask has been answered. */
	UFUNCTION(BlueprintPure, Category = "Surefoot")
	TArray<float> Action(int32 Agent) const;

	UFUNCTION(BlueprintCallable, Category = "Surefoot")
	void Reward(int32 Agent, double Amount);

	/** It also reaches an agent that has left, and whose number another has taken. */
	UFUNCTION(BlueprintCallable, Category = "Surefoot")
	void RewardByName(const FString& Name, double Amount);

	UFUNCTION(BlueprintCallable, Category = "Surefoot", meta = (AutoCreateRefTerm = "FinalObservation"))
	void End(int32 Agent, ESurefootEnding Why, const TArray<float>& FinalObservation);

	UFUNCTION(BlueprintPure, Category = "Surefoot")
	bool MustRespawn(int32 Agent) const;

	UFUNCTION(BlueprintCallable, Category = "Surefoot")
	void Outcome(int32 Agent, ESurefootOutcome Result);

	UFUNCTION(BlueprintCallable, Category = "Surefoot")
	void Over(ESurefootEnding Why);

	UFUNCTION(BlueprintCallable, Category = "Surefoot")
	void Count(const FString& Name);

	UFUNCTION(BlueprintCallable, Category = "Surefoot")
	void Measure(const FString& Name, float Value);

	UFUNCTION(BlueprintCallable, Category = "Surefoot")
	void ReportError(const FString& Text);

	UFUNCTION(BlueprintPure, Category = "Surefoot")
	double OptionNumber(const FString& Name, double Otherwise) const;

	/** The value that a parameters.NAME setting has in this episode. Read it in On Reset, or later. */
	UFUNCTION(BlueprintPure, Category = "Surefoot")
	double ParameterNumber(const FString& Name, double Otherwise) const;

	UFUNCTION(BlueprintPure, Category = "Surefoot")
	FString ParameterText(const FString& Name, const FString& Otherwise) const;

	/** These add three values to an observation, along the agent's own axes. */
	UFUNCTION(BlueprintCallable, Category = "Surefoot|Observations")
	static void AddLocalPosition(UPARAM(ref) TArray<float>& Observation, const FTransform& Agent, FVector Point);

	UFUNCTION(BlueprintCallable, Category = "Surefoot|Observations")
	static void AddLocalDirection(UPARAM(ref) TArray<float>& Observation, const FTransform& Agent, FVector Direction);

	UFUNCTION(BlueprintCallable, Category = "Surefoot|Observations")
	static void AddLocalVelocity(UPARAM(ref) TArray<float>& Observation, const FTransform& Agent, FVector Velocity);

protected:
	virtual void BeginPlay() override;
	virtual void EndPlay(EEndPlayReason::Type Reason) override;

private:
	void BeforeTick(UWorld* World, ELevelTick TickType, float DeltaSeconds);
	void PlayAlone(float DeltaSeconds);
	void SetTraining(bool bNow);
	void Hold(bool bNow);
	int32 Admit(int32 Agent, const FString& Group);
	const FSurefootImage* FindImage(int32 Agent, const FString& Name);
	TArray<float> WithImages(int32 Agent, const TArray<float>& Numbers);

	/** Images are kept apart from a Blueprint's floats, since its conversions to double and back would change their bytes. */
	struct FAgentImages
	{
		TArray<FSurefootImage> Declared;
		TMap<FString, TArray<uint8>> Given;
	};
	TMap<int32, FAgentImages> AgentImages;

	surefoot* Link = nullptr;
	bool bTraining = false, bHolding = false, bHadFixedStep = false;
	double EarlierStep = 0, SinceDecision = 0;
};
